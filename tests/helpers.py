"""Running the real command, and plugins for it to run."""

import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from reasoning_bench.cli.main import app
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.plugins.table import needs_parameters

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "reasoning_bench"]
SMOKE = ["--preset", "smoke", "--device", "cpu"]

MEDIAN = (ROOT / "docs/examples/median.py").read_text()

# A network without Numba or PyG, so that its worker starts quickly. `mode` picks a misfortune.
TINY = """
import ctypes, os, signal, time
from dataclasses import dataclass
from pathlib import Path

import torch
import reasoning_bench as rb
from reasoning_bench.training import clock


@dataclass(frozen=True)
class Tiny(rb.Architecture):
    name = "tiny"
    mode: str = "plain"
    width: int = 8

    def build(self, shape):
        clock.CHECKPOINT_SECONDS = 0.2
        if self.mode == "decline":
            raise rb.Unsupported("[bold]not[/bold] for me\\x1b[2J")
        return Network(self, shape)


class Network(torch.nn.Module):
    def __init__(self, tiny, shape):
        super().__init__()
        self.mode = tiny.mode
        self.first = torch.nn.Linear(shape.features, tiny.width)
        self.rest = torch.nn.Sequential(
            torch.nn.BatchNorm1d(tiny.width),
            torch.nn.Dropout(0.1),
            torch.nn.Linear(tiny.width, shape.outputs),
        )

    def forward(self, batch):
        if self.training and not Path("cured").exists():
            self.suffer()
        out = self.rest((self.first(batch.nodes).relu() * batch.mask[..., None]).sum(1))
        return out * torch.nan if self.mode == "nan" else out

    def suffer(self):
        if self.mode == "slow":
            time.sleep(0.02)
        elif self.mode == "raise":
            raise KeyError("no such luck")
        elif self.mode == "print":
            print("chatter")
        elif self.mode == "segfault":
            ctypes.string_at(0)
        elif self.mode == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.mode == "hang":
            Path("hanging").touch()
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock


@rb.hookimpl
def register_architectures():
    return [Tiny]
"""

TINY_RUN = [
    "--plugin",
    "median.py",
    "--plugin",
    "tiny.py",
    "--task",
    "median",
    "--reference",
    "tiny",
    *SMOKE,
]

TUNE = ["tune", "--plugin=median.py", "--plugin=tiny.py", "--task=median", "--arch=tiny", *SMOKE]


def needs(program):
    """Skips a test where a program is missing, except in CI."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"needs {program} on the PATH")


def built_in(kind):
    """The names of the built-in "tasks" or "architectures" that need no parameters."""
    entries = getattr(Registry(), kind).entries
    return [name for name, entry in entries.items() if not needs_parameters(entry.cls)]


def core(kind):
    return getattr(Registry().suites["core"], kind)


def ran_fused(out, module="fused"):
    """Whether a kernel took part in computing this tensor."""
    nodes = [out.grad_fn]
    for node in nodes:
        nodes += [other for other, _ in node.next_functions if other and other not in nodes]
    return any(getattr(x, "_forward_cls", type).__module__.endswith(f".{module}") for x in nodes)


def environment(**more):
    return {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), *more.pop("path", [])]), **more}


def cli(*arguments, status=0, env=None, **options):
    """Run the command in the current folder, and insist on its exit status."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=env or environment(),
        timeout=600,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def invoke(*arguments):
    """What the command prints. It runs in this process, which spares importing torch again."""
    with patch("sys.__stdout__", printed := io.StringIO()):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return printed.getvalue()


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def invoke_json(*arguments):
    return json.loads(invoke(*arguments, "--json"))


def start(*arguments, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *arguments], text=True, env=env or environment(), **pipes)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text))
    return str(path)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def accuracies(cells):
    return {(cell["architecture"], cell["seed"]): cell["accuracy"] for cell in cells}
