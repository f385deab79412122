"""Time `matrix` against that of an earlier commit, side by side. Run it on a quiet machine.

    python benchmarks/against_release.py COMMIT DIR [ARGUMENTS OF MATRIX]

Both run at once, with one worker each, so that they meet the same machine. Their results stay in
DIR, and the same command resumes them. A cell's time is that of its training and validation.
"""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

ROOT = Path(__file__).parents[1]
SLOWEST = 12  # cells that get a row


def export(commit, folder):
    """Write a commit's package into a folder, laid out as it is once installed."""
    package = folder / "reasoning_bench"
    for source in ("reasoning_bench", "tasks", "architectures"):
        archive = subprocess.check_output(["git", "archive", f"{commit}:{source}"], cwd=ROOT)
        target = package if source == package.name else package / source
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(target, filter="data")


def start(commit, folder, arguments):
    """Start a commit's `matrix` in a folder of its own."""
    export(commit, folder)
    command = [sys.executable, "-m", "reasoning_bench", "matrix", *arguments]
    command += ["--workers", "1", "--device", "cpu", "--json"]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    with (folder / "cells.json").open("w") as output:
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=output)


def cells_in(folder):
    """Read the finished cells, by their task, architecture and seed."""
    cells = json.loads((folder / "cells.json").read_text())["cells"]
    done = [cell for cell in cells if cell["status"] == "done"]
    return {(cell["task"], cell["architecture"], cell["seed"]): cell for cell in done}


def print_row(label, pairs):
    """Print the total time and the mean accuracy of some cells, each as a pair of then and now."""
    then, now = zip(*pairs, strict=True)
    seconds = [sum(cell["seconds"] for cell in cells) for cells in (then, now)]
    totals = [sum(cell["accuracy"]["test"] for cell in cells) for cells in (then, now)]
    times = f"{seconds[0]:,.0f} | {seconds[1]:,.0f} | {seconds[1] / seconds[0]:.0%}"
    accuracies = " | ".join(f"{100 * total / len(pairs):.1f}" for total in totals)
    print(f"| {label} | {times} | {accuracies} |")


def main(commit, directory, *arguments):
    """Run both, and print a row for all the cells that both have, and for the slowest of them."""
    root = Path(directory).resolve()
    folders = {commit: root / "then", "HEAD": root / "now"}
    processes = [start(name, folder, arguments) for name, folder in folders.items()]
    statuses = [process.wait() for process in processes]
    if any(statuses):
        sys.exit("a matrix has failed; see above")

    then, now = map(cells_in, folders.values())
    pairs = {key: (cell, now[key]) for key, cell in then.items() if key in now}
    print("| cells | seconds then | now | ratio | accuracy then | now |\n|---|--:|--:|--:|--:|--:|")
    print_row(f"all {len(pairs)}", list(pairs.values()))
    for key in sorted(pairs, key=lambda key: -then[key]["seconds"])[:SLOWEST]:
        task, architecture, _ = key
        print_row(f"{task} / {architecture}", [pairs[key]])
    only_now = [cell["seconds"] for key, cell in now.items() if key not in then]
    print(f"\nThe {len(only_now)} cells that are new took {sum(only_now):,.0f} seconds.")


if __name__ == "__main__":
    main(*sys.argv[1:])
