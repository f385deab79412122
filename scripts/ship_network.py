"""Copy the cells of one architecture into the package, as the network `trained-NAME`.

    python scripts/ship_network.py NAME DIR...

Seed 0 is taken whatever its scores, so that no test split chooses what is shipped.
"""

import re
import shutil
import sys
from pathlib import Path

from reasoning_bench.store.folder import Folder

TRAINED = Path(__file__).parents[1] / "architectures" / "trained"


def main(name: str, *sources: str) -> None:
    """Replace the network with the finished cells in these results folders."""
    shutil.rmtree(TRAINED / name, ignore_errors=True)
    target = Folder(TRAINED / name)
    target.create()
    for source in sources:
        folder = Folder(Path(source))
        for record in folder.records():
            is_wanted = record.spec.architecture.name == name and record.spec.seed == 0
            if is_wanted and record.status == "done":
                weights = [path.read_bytes() for path in folder.weight_files(record)]
                record.command = re.sub(r" --out \S+", "", record.command)
                record.labels.runs = []
                target.save(record, *weights)


if __name__ == "__main__":
    main(*sys.argv[1:])
