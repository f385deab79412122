"""What `new` writes, and the names that it refuses."""

import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import SMOKE, cli, environment, invoke

import reasoning_bench as rb
from reasoning_bench.scaffold import scaffold


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["task", "architecture"])
def test_the_printed_commands_work(kind, no_workers):
    _, check_line, run_line = cli("new", kind, "my_idea").stdout.splitlines()
    check = shlex.split(check_line)[1:]
    run = shlex.split(run_line)[1:]
    assert "0 faults, 0 warnings" in invoke(*check)
    assert "my-idea" in invoke(*run, *SMOKE)


@pytest.mark.parametrize("kind", ["task", "architecture"])
def test_a_new_file_passes_check_and_is_never_overwritten(kind):
    name = f"first-{kind}"
    file = Path(f"{name}.py")
    scaffold(kind, name, False, Path())
    assert rb.check(files=file).plugins == {f"{kind} {name}": []}
    file.write_text("mine")
    with pytest.raises(rb.InputError, match="never overwrites"):
        scaffold(kind, name, False, Path())
    assert file.read_text() == "mine"


@pytest.mark.slow
def test_a_package_has_an_entry_point_and_a_test_that_passes():
    cli("new", "task", "my-idea", "--package")
    project = tomllib.loads(Path("my-idea/pyproject.toml").read_text())["project"]
    assert Path("my-idea", project["entry-points"]["reasoning_bench"]["my-idea"] + ".py").exists()
    out = subprocess.check_output(
        [sys.executable, "-m", "pytest"], cwd="my-idea", env=environment(), text=True
    )
    assert "1 passed" in out


@pytest.mark.parametrize(
    ("name", "message"), [("../up", "a name is"), ("maxdiff", "taken"), ("random", "would hide")]
)
def test_names_that_would_do_harm_are_refused(name, message):
    with pytest.raises(rb.InputError, match=message):
        scaffold("task", name, False, Path())
    assert not list(Path().iterdir())
