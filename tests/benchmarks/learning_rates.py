"""Choose each built-in architecture's learning rate on a task, with the same tries for all.

    python tests/benchmarks/learning_rates.py [TASK]...

Each gets three rates at a third of the quick preset's steps. The best on validation data wins, and
the lower validation loss breaks a tie. The output is the `RATES` of the task's file.
"""

import sys
from dataclasses import replace

from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request

RATES = (1e-3, 4e-3, 1.5e-2)


def merit(result):
    return max((p.validation_accuracy, -p.validation_loss) for p in result.record.curve)


def main(tasks):
    planner = Planner(make_request(tasks, None, {"out": "runs/rates", "quiet": True}), "core")
    with Runner(planner, lambda event: None) as runner:
        for prepared in planner.prepared_tasks(harder=False):
            budget = {"steps": prepared.recipe.steps // 3, "validations": 2}
            tries = [
                replace(pairing, recipe=replace(pairing.recipe, lr=rate, **budget))
                for pairing in planner.pairings(prepared, planner.suite.architectures)
                for rate in RATES
            ]
            done = {}
            for result in runner.run(planner.cells(tries)):
                if result.record.status == "done":
                    done.setdefault(result.record.architecture, []).append(result)
            best = {}
            for label, results in done.items():
                best.setdefault(max(results, key=merit).record.recipe["lr"], []).append(label)
                scores = "  ".join(f"{merit(one)[0]:6.1%} {-merit(one)[1]:.3f}" for one in results)
                print(f"# {label:22} {scores}")
            print(
                prepared.configured.label,
                {rate: " ".join(best[rate]) for rate in sorted(best)},
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
