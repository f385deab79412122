"""What was released keeps working. `observe.py` recorded each release in the folders here."""

import json
from pathlib import Path

import numpy as np
import pytest
from reasoning_bench.architectures.bellman_ford import BellmanFord
from reasoning_bench.architectures.gnn import MaxGNN
from reasoning_bench.architectures.mlp import MLP
from released import observe

import reasoning_bench as rb
from reasoning_bench.planning.identity import TRAINING_VERSION

RELEASES = sorted(path.parent for path in observe.HERE.glob("*/signatures.json"))
# For each version of training, the folder of cells that it gave.
TRAINED_BY = {2: observe.HERE / "0.1.0/runs"}  # 2 differs from 1 only on other data than theirs
# A released default that made a wrong result, and what corrects it.
CORRECTED = {"reasoning_bench.tasks.file.File": ("ordered=False", "ordered=None")}
# A task whose version was raised, and the parameters that give its released data.
OLD_FORMS = {"count": "count:spread=0"}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def recorded(release, part):
    content = json.loads((release / f"{part}.json").read_text())
    assert content
    return content


def test_signatures_only_grow(release):
    now = observe.signatures()
    for name, before in recorded(release, "signatures").items():
        before = [one.replace(*CORRECTED.get(name, ("", ""))) for one in before]
        added = [one for one in now[name] if one not in before]
        assert set(before) <= set(now[name]), name
        assert all("=" in one or one.startswith("var_") for one in added), name
        by_position = [one for one in before if one.startswith("positional")]
        assert now[name][: len(by_position)] == by_position, name


@pytest.mark.slow
@pytest.mark.parametrize("part", ["flags", "json-keys"])
def test_flags_and_json_keys_only_grow(release, part):
    now = getattr(observe, part.replace("-", "_"))()
    for command, before in recorded(release, part).items():
        assert before and set(before) <= set(now[command]), command


def test_each_task_draws_the_problems_that_it_drew(release):
    before = recorded(release, "data")
    assert {task: observe.data_digest(OLD_FORMS.get(task, task)) for task in before} == before


def test_stored_weights_predict_as_they_did(release):
    before = recorded(release, "predictions")
    cells = {observe.name_of(cell): cell for cell in rb.report(release / "runs").cells}
    assert cells.keys() == before.keys()
    for name, cell in cells.items():
        for ours, theirs in zip(observe.predictions(cell), before[name], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4, err_msg=name)


def test_training_gives_the_known_losses_or_its_version_is_raised(no_workers):
    """If this fails after a deliberate change, raise TRAINING_VERSION and record new cells."""
    classes = {"mlp": MLP, "gnn-max": MaxGNN, "bellman-ford": BellmanFord}
    options = {"plugins": observe.PLUGINS, "reference": "none", "workers": 1, **observe.SMOKE}
    known = [
        (classes[name], cell)
        for cell in rb.report(TRAINED_BY[TRAINING_VERSION]).cells
        if (name := cell["architecture"].partition(":")[0]) in classes
    ]
    assert len(known) == 9
    for architecture, before in known:
        # An instance takes none of the values that the task suggests today.
        network = architecture(**before["architecture_parameters"])
        (now,) = rb.run(before["task"], network, recipe=before["recipe"], **options).cells
        ours, theirs = map(observe.stored_facts, (now, before))
        assert ours["data"] == theirs["data"]
        assert ours["losses"] == pytest.approx(theirs["losses"], rel=2e-3)  # as between CPUs


def test_every_released_architecture_has_stored_weights(release):
    classes = [x for x in recorded(release, "signatures") if x.endswith(".name")]
    stored = {
        Path(cell["path"]).name.partition("_")[0] for cell in rb.report(release / "runs").cells
    }
    assert len(stored) == sum(".architectures." in name for name in classes)
