"""A benchmark suite for algorithmic alignment. `__init__.pyi` lists the whole public API."""

from pathlib import Path as _Path

import lazy_loader as _lazy_loader

from reasoning_bench.version import VERSION as _VERSION

__version__ = _VERSION

# In a checkout, tasks/ and architectures/ lie beside this package instead of inside it.
if not (_Path(__file__).parent / "tasks").is_dir():
    __path__.append(str(_Path(__file__).parent.parent))

# Lazily, so that `--help` and `report` never pay for torch.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
