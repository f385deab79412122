"""The command `list`."""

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
    from reasoning_bench.cli.catalogue_view import overview, pages
    from reasoning_bench.listing import catalogue_of_all, catalogue_of_named
    from reasoning_bench.planning.request import make_request
    from reasoning_bench.plugins.registry import Registry

    request = make_request(None, None, {"plugins": plugins, "config": config})
    registry = Registry(request.plugins)
    if names or tasks or architectures:
        catalogue = catalogue_of_named(registry, names or [], tasks or [], architectures or [])
        view = pages(catalogue)
    else:
        catalogue = catalogue_of_all(registry)
        view = overview(catalogue)
    show(catalogue if as_json else view, as_json)
