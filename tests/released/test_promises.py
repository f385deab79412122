"""What was released keeps working. `observe.py` recorded each release in the folders here."""

import json
import pkgutil
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import invoke
from released import observe

import reasoning_bench as rb
from reasoning_bench.store.spec import TRAINING_VERSION

# Released defaults that are now None: one made a wrong result, and the others leave a choice to
# the network. Their old values mean what they did, and stored cells state them.
CHOICES = ("comparisons", "values", "indices", "ranges", "diagonals")
NOW_NONE = {
    ("0.1.0", "reasoning_bench.tasks.file.File"): ("ordered",),
    ("0.2.0", "reasoning_bench.architectures.triples.Triples"): CHOICES,
}
BETWEEN_CPUS = 2e-3  # the share by which a loss may differ from one type of CPU to another


def for_each_release_with(part):
    """Run a test for the folder of each release that recorded this part."""
    folders = sorted(path.parent for path in observe.HERE.glob(f"*/{part}.json"))
    assert folders
    return pytest.mark.parametrize("release", folders, ids=lambda folder: folder.name)


def recorded(release, part):
    """Read one part of a release's record."""
    content = json.loads((release / f"{part}.json").read_text())
    assert content
    return content


def assert_takes_the_same_calls(name, before, now):
    """Check that parameters were only added, with defaults and behind the positional ones."""
    assert set(before) <= set(now), name
    for added in set(now) - set(before):
        assert "=" in added or added.startswith("var_"), name
    positional = [parameter for parameter in before if parameter.startswith("positional")]
    assert now[: len(positional)] == positional, name


@for_each_release_with("signatures")
def test_signatures_only_grow(release):
    for name, before in recorded(release, "signatures").items():
        for key in NOW_NONE.get((release.name, name), ()):
            before = [re.sub(f"{key}=(True|False)", f"{key}=None", text) for text in before]
        now = observe.parameters(pkgutil.resolve_name(name))
        assert_takes_the_same_calls(name, before, now)


@for_each_release_with("signatures")
def test_public_names_stay_in_all(release):
    for module in (rb, rb.nn):
        for dotted in recorded(release, "signatures"):
            owner, _, name = dotted.rpartition(".")
            if owner == module.__name__:
                assert name in module.__all__


@for_each_release_with("members")
def test_returned_objects_keep_their_members(release):
    now = observe.members(release / "runs")
    for name, before in recorded(release, "members").items():
        assert_takes_the_same_calls(name, before, now[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "observation"),
    [("flags", observe.flags), ("json-keys", partial(observe.json_keys, invoke))],
    ids=["flags", "json-keys"],
)
def test_flags_and_json_keys_only_grow(part, observation, no_workers):
    now = observation()  # once for all releases, as it runs every command
    for path in observe.HERE.glob(f"*/{part}.json"):
        for command, before in recorded(path.parent, part).items():
            assert before
            assert set(before) <= set(now[command]), f"{command} of {path.parent.name}"


@pytest.mark.slow
@for_each_release_with("splits")
def test_each_task_draws_the_splits_that_it_drew(release):
    before = recorded(release, "splits")
    now = {}
    for task, splits in before.items():
        now[task] = {split: observe.split_digest(task, split) for split in splits}
    assert now == before


@for_each_release_with("probabilities")
def test_stored_weights_give_the_probabilities_that_they_gave(release):
    before = recorded(release, "probabilities")
    cells = {observe.name_of(cell): cell for cell in rb.report(release / "runs").cells}
    assert cells.keys() == before.keys()
    for name, cell in cells.items():
        now = observe.probabilities(cell)
        assert now.keys() == before[name].keys(), name
        for output, values in before[name].items():
            np.testing.assert_allclose(now[output], values, rtol=1e-3, atol=1e-4, err_msg=name)


@for_each_release_with("signatures")
def test_every_released_architecture_has_stored_weights(release):
    released = set()
    for name in recorded(release, "signatures"):
        if ".architectures." in name and name.endswith(".name"):
            released.add(pkgutil.resolve_name(name))
    stored = set()
    for cell in rb.report(release / "runs").cells:
        assert Path(cell["path"]).with_suffix(".safetensors").exists()
        stored.add(cell["architecture"].partition(":")[0])
    assert released
    assert released <= stored


@pytest.mark.parametrize("pin", observe.current_pins(TRAINING_VERSION), ids=observe.name_of)
def test_training_gives_the_pinned_losses(pin, no_workers):
    """After a deliberate change, raise the architecture's `version`, or else TRAINING_VERSION."""
    now = observe.train_again(pin)
    for split, losses in pin["losses"].items():
        assert now[split] == pytest.approx(losses, rel=BETWEEN_CPUS), split


def test_triples_trains_as_it_did_with_its_newer_parts_switched_off(no_workers):
    pins = recorded(observe.HERE / "0.2.0", "losses")
    pin = next(pin for pin in pins if pin["task"].startswith("clrs-max-subarray"))
    pin["parameters"] |= observe.built_in_architectures()["triples"].values_before
    now = observe.train_again(pin)
    for split, losses in pin["losses"].items():
        assert now[split] == pytest.approx(losses, rel=BETWEEN_CPUS), split


def test_every_built_in_architecture_has_pinned_losses_for_its_version():
    missing = observe.built_in_architectures().keys() - observe.pinned_names(TRAINING_VERSION)
    assert not missing, (
        "Give each of these a spec in observe.EXPERIMENTS if it has none, and run "
        f"python tests/released/observe.py losses --training-version {TRAINING_VERSION}"
    )


def test_a_released_task_still_accepts_its_other_right_answers():
    options = {"plugins": observe.PLUGINS, "recipe": observe.SIZES}
    digits = rb.dataset("any-largest", "test", **options).problems.nodes[..., 0]
    last_largest = digits.shape[1] - 1 - digits[:, ::-1].argmax(axis=1)
    (cell,) = rb.score("any-largest", last_largest, "last", **options).cells
    # A correction: 0.2.0 gave the agreement with the labels as the score of these right answers.
    assert cell["accuracy"]["test"] == 1
    assert cell["metrics"]["test"]["outputs"]["answer"] < 1
    assert cell["metrics"]["test"]["exact"] == 1


@pytest.mark.slow
def test_released_plugins_pass_the_checks():
    assert rb.check(files=observe.PLUGINS).ok
