"""Draw the README's picture of a network that imitates an algorithm, beside one that has learnt it.

    python scripts/imitation_picture.py DIR

It trains `gnn-recurrent` for a few minutes, unless the results folder DIR has that cell already.
"""

import sys
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

import reasoning_bench as rb
from reasoning_bench.reporting.figures.canvas import render

PICTURE = Path(__file__).parents[1] / "docs/results/imitation.png"
TASK = "clrs-bellman-ford"
# The label and the colour of each network's line.
NETWORKS = {"trained-paths": ("paths", "#D55E00"), "gnn-recurrent": ("gnn-recurrent", "#0072B2")}


def main(folder):
    """Train or find the imitator, and write the picture."""
    rb.run(TASK, "gnn-recurrent", reference="none", out=folder)
    PICTURE.write_bytes(render(partial(picture, folder), "png"))


def picture(folder):
    """Plot both networks' pointers on deep graphs, beside the program of `paths`."""
    figure = Figure((8.4, 3.1), layout="constrained")
    plot, listing = figure.subplots(1, 2, width_ratios=[4, 5])
    for network, (label, colour) in NETWORKS.items():
        usual = rb.inspect(TASK, network, up_to=0, out=folder)
        deep = rb.inspect(TASK, network, split="deeper", up_to=0, out=folder)
        depths = [(group["low"] + group["high"]) / 2 for group in deep.by_depth]
        scores = [100 * group["accuracy"] for group in deep.by_depth]
        label += f", which scores {100 * usual.accuracy:.1f}\non the benchmark's graphs"
        plot.plot(depths, scores, "o-", color=colour, markersize=4, label=label)
    plot.set_title("Shortest paths in deep graphs of 64 nodes", loc="left")
    plot.set(xlabel="edges on the path from the source", ylabel="right pointers (%)")
    plot.legend(loc="center right", labelspacing=1)

    listing.set_axis_off()
    listing.set_title("The program that paths has learnt", loc="left")
    listing.text(0, 0.98, learnt_function(), family="monospace", fontsize=7.5, va="top")
    return figure


def learnt_function():
    """Give the program's last function. Those before it are the network's fixed operations."""
    program = rb.load_model("trained-paths", task=TASK).program()
    return program[program.index("def solve") :]


if __name__ == "__main__":
    main(sys.argv[1])
