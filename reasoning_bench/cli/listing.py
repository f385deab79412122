from typing import Annotated

import typer

from reasoning_bench.cli.options import Architectures, AsJson, Config, Plugins, Tasks, show


def list_plugins(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SPEC]...", help="Describe these in full.")
    ] = None,
    tasks: Tasks = None,
    architectures: Architectures = None,
    plugins: Plugins = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List the tasks and architectures, or describe those that are named."""
    from reasoning_bench.cli.catalogue import Catalogue
    from reasoning_bench.planning.request import make_request
    from reasoning_bench.plugins.registry import Registry

    registry = Registry(make_request(None, None, {"plugins": plugins, "config": config}).plugins)
    show(Catalogue(registry, names or [], tasks or [], architectures or []), as_json)
