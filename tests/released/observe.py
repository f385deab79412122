"""What a user of the public API and the command can observe, as plain data.

    python tests/released/observe.py

stores it in a folder named after the installed version, for test_promises.py to hold later versions
against. A release's folder is written once and never again.
"""

import hashlib
import importlib
import inspect
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import reasoning_bench as rb

HERE = Path(__file__).parent
PLUGINS = HERE / "first_release_plugins.py"
SMOKE = {"preset": "smoke", "device": "cpu", "quiet": True}
# One task for each kind of input and answer, small enough for any architecture.
WEIGHT_TASKS = ("furthest-pair:objects=4,dimensions=2,colours=2", "ranks", "shortest-path")


def command(*arguments, cwd=None):
    words = [sys.executable, "-m", "reasoning_bench", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd, check=True).stdout


def built_ins(kind):
    return [item["name"] for item in json.loads(command("list", "--json"))[kind]]


def signatures():
    """The parameters of every public function, class and method, by dotted name."""
    modules = [rb, rb.nn]
    for package in ("tasks", "architectures"):
        folder = Path(importlib.import_module(f"reasoning_bench.{package}").__file__).parent
        for path in sorted(folder.rglob("[a-z]*.py")):
            name = ".".join(path.relative_to(folder).with_suffix("").parts)
            modules.append(importlib.import_module(f"reasoning_bench.{package}.{name}"))
    found = {}
    for module in modules:
        for name in getattr(module, "__all__", None) or _plugin_classes(module):
            thing = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(thing)
            for member in _members(thing):
                found[f"{module.__name__}.{name}.{member}"] = _parameters(getattr(thing, member))
    return found


def _plugin_classes(module):
    classes = inspect.getmembers(module, inspect.isclass)
    return [name for name, cls in classes if issubclass(cls, rb.Task | rb.Architecture)]


def _members(thing):
    own = [x for x in getattr(thing, "__mro__", ()) if x.__module__.startswith("reasoning_bench")]
    fields = getattr(thing, "__dataclass_fields__", ())
    names = {name for cls in own for name in vars(cls)}
    return sorted(name for name in names if not name.startswith("_") and name not in fields)


def _parameters(thing):
    ours = getattr(thing, "__module__", "").startswith("reasoning_bench")
    if not (ours and (inspect.isroutine(thing) or inspect.isclass(thing))):
        return []
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return []
    return [
        f"{x.kind.name.lower()} {x.name}" + ("" if x.default is x.empty else f"={x.default!r}")
        for x in inspect.signature(thing).parameters.values()
    ]


def flags():
    """The flags of each command, as its help shows them."""
    names = re.findall(r"^│ ([a-z]+) ", command("--help"), re.MULTILINE)
    return {
        name: sorted(set(re.findall(r"^│[ *]+(--[a-z-]+)", command(name, "--help"), re.MULTILINE)))
        for name in names
    }


def json_keys():
    """The path of every key in what each command prints with `--json`."""
    small = ["--task", "subset-sum", "--arch", "nes", "--preset", "smoke", "--device", "cpu"]
    commands = {
        "dry run": ["run", *small, "--dry-run"],
        "run": ["run", *small],
        "curve": ["curve", *small, "--sizes", "64,512"],
        "search": ["search", *small, "--trials", "2", "--seeds", "1"],
        "report": ["report"],
        "list": ["list", "count", "nes"],
        "check": ["check", "--arch", "gin"],
    }
    with tempfile.TemporaryDirectory() as folder:
        printed = {name: command(*words, "--json", cwd=folder) for name, words in commands.items()}
    return {name: sorted(set(_paths(json.loads(text)))) for name, text in printed.items()}


def _paths(value, path=""):
    for item in value if isinstance(value, list) else ():
        yield from _paths(item, path)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        if key != "best" or not path:  # a choice's best scores go by the values that were tried
            yield from _paths(item, f"{path}.{key}")


def data_digest(task):
    """A hash of the first problems of each ordinary split."""
    digest = hashlib.sha256()
    for split in ("test", "validation", "train"):
        for graph in rb.pyg_data(task, 100, split=split, preset="smoke"):
            for key in ("x", "edge_index", "edge_attr", "y"):
                digest.update(graph[key].numpy().tobytes() if key in graph else b"")
    return digest.hexdigest()


def problems_of(task):
    graphs = rb.pyg_data(task, 6, split="test", preset="smoke", plugins=PLUGINS)
    nodes = [graph.x.numpy() for graph in graphs]
    if graphs[0].edge_attr is None:
        return rb.Problems.from_lists(nodes)
    edges = [graph.edge_index.T.numpy() for graph in graphs]
    return rb.Problems.from_lists(nodes, edges, [graph.edge_attr.numpy() for graph in graphs])


def predictions(cell):
    """A stored model's answers to a few problems, and its raw outputs, which say more."""
    model, problems, raw = rb.load_model(cell, plugins=[PLUGINS]), problems_of(cell["task"]), []
    model.module.register_forward_hook(lambda module, inputs, outputs: raw.append(outputs))
    answers = model.predict(problems)
    values = [answers.reshape(raw[-1].shape[:-1]), raw[-1].numpy()]
    return [(x[problems.mask] if answers.ndim > 1 else x).round(5).ravel().tolist() for x in values]


def train_small_models(out):
    """Every built-in architecture on each of `WEIGHT_TASKS`, briefly."""
    specs = ["nes:width=4,head=0,encoder=lstm"]
    for item in json.loads(command("list", "--json"))["architectures"]:
        specs.append(f"{item['name']}:width=4" + ",head=0" * ("head" in item["parameters"]))
    options = {"plugins": PLUGINS, "reference": "mlp:width=4", "out": out, **SMOKE}
    return rb.matrix(WEIGHT_TASKS, specs, **options).cells


def name_of(cell):
    return f"{cell['task']} {cell['architecture']}"


def stored_facts(cell):
    stored = json.loads(Path(cell["path"]).read_text())
    return {"data": stored["data"], "losses": [point["loss"] for point in stored["curve"]]}


def main():
    folder = HERE / rb.__version__
    folder.mkdir()
    cells = [cell for cell in train_small_models(folder / "runs") if cell["status"] == "done"]
    for path in (folder / "runs").glob("cells/*/*.json"):
        if not path.with_suffix(".safetensors").exists():
            path.unlink()
    for name in ("locks", "data"):
        shutil.rmtree(folder / "runs" / name)
    parts = {
        "signatures": signatures(),
        "flags": flags(),
        "json-keys": json_keys(),
        "data": {task: data_digest(task) for task in built_ins("tasks") if task != "file"},
        "predictions": {name_of(cell): predictions(cell) for cell in cells},
    }
    for name, part in parts.items():
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
