"""`tune`, the config that it writes, and the division of what is run from that."""

from pathlib import Path

import pytest
import yaml
from helpers import MEDIAN, ROOT, TINY, cli, invoke, write

import reasoning_bench as rb
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request
from reasoning_bench.planning.tuned_values import read_tuned

pytestmark = pytest.mark.usefixtures("no_workers")

SUITE = """
from dataclasses import replace

class Larger(Median):
    name = "larger"
    headline = "more-objects"

    def harder(self):
        return {"more-objects": replace(self, objects=41)}

@rb.hookimpl
def register_tasks():
    return [Median, Larger]

@rb.hookimpl
def register_suites():
    tasks = ["median", "larger"]
    return [rb.Suite("both", tasks, ["tiny"], dict.fromkeys(tasks, 1))]
"""
QUIET = {"device": "cpu", "quiet": True}


@pytest.fixture
def tune(plugins):
    write("median.py", MEDIAN + SUITE)

    def with_space(trials=3, **space):
        method = f"\n    def space(self):\n        return {space!r}\n"
        write("tiny.py", TINY.replace("\n    def build(", method + "\n    def build("))
        files = [Path(plugin).resolve() for plugin in plugins]
        options = {"plugins": files, "preset": "smoke", "to": "configs/tuned.yaml", **QUIET}
        return rb.tune(architectures="tiny", suite="both", trials=trials, **options).best

    return with_space


def divisions(**options):
    cells = rb.matrix(config="configs/tuned.yaml", reference="none", **QUIET, **options).cells
    return {(cell["task"], cell["architecture"]): cell["division"] for cell in cells}


def test_trials_are_judged_at_twice_the_size_on_a_seed_of_their_own(tune):
    outcomes = tune(width=[8, 16])["tuned"]
    assert [(outcome["split"], len(outcome["trials"])) for outcome in outcomes] == [
        ("validation", 3),
        ("size-22", 3),
    ]
    for trial in rb.report("runs/trials").cells:
        assert trial["seed"] == 20_000
        assert "more-objects" not in trial["accuracy"]


def test_the_config_is_portable_and_gives_one_column_in_the_tuned_division(tune, tmp_path):
    tune(mode=["nan", "plain"], lr=[0.01])
    text = Path("configs/tuned.yaml").read_text()
    assert str(tmp_path) not in text
    assert divisions() == {("median", "tiny"): "tuned", ("larger", "tiny"): "tuned"}
    (mean,) = rb.report().to_json()["suites"]
    assert mean["complete"]
    assert "Division: tuned (3 trials for each task)." in invoke("report")


def test_an_edited_value_counts_as_chosen_by_hand(tune, caplog):
    tune(width=[8, 16])
    config = yaml.safe_load(Path("configs/tuned.yaml").read_text())
    config["tuned"]["larger"]["tiny"]["values"]["width"] = 3
    write("configs/tuned.yaml", yaml.safe_dump(config))
    assert divisions() == {("median", "tiny"): "tuned", ("larger", "tiny"): "open"}
    assert "not as tune wrote them" in caplog.text
    with pytest.raises(rb.InputError, match="could lose something"):
        tune(width=[8, 16])


def test_the_fixed_division_ignores_the_tuned_values_and_stands_beside_them(tune):
    tune(width=[3], lr=[0.03])
    divisions()
    assert set(divisions(division="fixed").values()) == {"fixed"}
    widths = {
        (cell["architecture"], cell["architecture_parameters"]["width"])
        for cell in rb.report().cells
    }
    assert widths == {("tiny", 3), ("tiny (fixed)", 8)}
    assert "§ marks a gap across divisions." in invoke("report")
    for label, division in {"tiny": "(tuned)", "tiny (fixed)": "(fixed)"}.items():
        found = rb.inspect("median", label, up_to=0, plugins=["median.py", "tiny.py"])
        assert division in str(found)


def test_a_column_with_unequal_trials_is_open(tune, plugins):
    tune(width=[8, 16])
    options = {"plugins": plugins, "preset": "smoke", "to": "configs/tuned.yaml", **QUIET}
    rb.tune("larger", "tiny", trials=2, **options)
    divisions()
    assert [mean["division"] for mean in rb.report().to_json()["suites"]] == ["open"]


def test_a_task_keeps_its_tuned_values_if_a_default_is_spelt_out(tune):
    tune(width=[8, 16])
    assert divisions(tasks="median:objects=11") == {("median:objects=11", "tiny"): "tuned"}


def test_a_range_of_rates_is_widened_while_its_end_wins(tune):
    outcome, _ = tune(trials=5, lr=[1e-7, 2e-7])["tuned"]
    rates = {float(trial["architecture"].rpartition("=")[2]) for trial in outcome["trials"]}
    assert rates - {1e-7, 2e-7}
    assert rates <= {1e-7 * 2.0**power for power in range(-4, 6)}


def test_it_resumes(tune):
    first = tune(width=[8, 16])
    lost, *kept = sorted(Path("runs/trials").glob("cells/*/*.safetensors"))
    lost.with_suffix(".json").unlink()
    written = [path.stat().st_mtime_ns for path in kept]
    assert tune(width=[8, 16]) == first
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_a_dry_run_estimates_every_trial_and_writes_no_config(tiny):
    del tiny["reference"]
    plan = rb.tune("median", "tiny", trials=5, to="t.yaml", dry_run=True, **tiny).to_json()["plan"]
    assert len(plan["cells"]) == 5 + 2
    assert plan["seconds"] > 0
    assert not Path("t.yaml").exists()


def test_a_flag_that_only_matrix_takes_is_not_offered_and_is_refused_with_the_reason():
    assert "--shifts" in cli("matrix", "--help").stdout
    assert "--shifts" not in cli("tune", "--help").stdout
    refused = cli("tune", "--to", "t.yaml", "--shifts", status=2)
    assert "give --shifts to matrix instead" in refused.stderr


def test_the_values_of_the_built_ins_are_as_tune_writes_them(caplog):
    entries = read_tuned(yaml.safe_load((ROOT / "tasks/tuned.yaml").read_text())["tuned"])
    assert isinstance(entries["clrs-bfs"]["gnn-recurrent"], rb.Tuned)
    assert not caplog.text


@pytest.mark.parametrize(
    ("task", "architecture", "division", "expected"),
    [
        ("clrs-minimum", "triples", None, "fixed"),
        ("subset-sum", "nes", None, "open"),
        ("subset-sum", "nes", "fixed", "fixed"),
        ("clrs-minimum", "gnn-recurrent", None, "tuned"),
        ("clrs-sorting", "gnn-recurrent:width=7", None, "open"),
        ("clrs-minimum", "deepsets:width=7", None, "fixed"),
    ],
)
def test_the_division_follows_from_how_a_cell_is_made(task, architecture, division, expected):
    planner = Planner(make_request(task, architecture, {"division": division, "preset": "smoke"}))
    pairing = planner.pairer.pairing(planner.only_task(), architecture)
    assert pairing.labels.division == expected


def test_a_division_refuses_an_architecture_that_is_not_in_it():
    with pytest.raises(rb.InputError, match=r"triples is not in the tuned division\. Run `tune`"):
        rb.run("clrs-minimum", "triples", division="tuned", preset="smoke")


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("tests/store/studies-of-0.2.0/clrs-reference.jsonl", "tuned"),
        ("tests/store/studies-of-0.2.0/clrs-quick.jsonl", "open"),
        ("tests/store/studies-of-0.2.0/sequences.jsonl", "fixed"),
    ],
)
def test_a_cell_of_an_earlier_release_gets_the_division_that_it_would_have_had(study, expected):
    cells = rb.report(ROOT / study).cells
    assert {cell["division"] for cell in cells} == {expected}
