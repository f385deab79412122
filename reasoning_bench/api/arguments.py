"""What the functions have in common: their options, in a docstring and as a request."""

import inspect
from collections.abc import Callable, Iterable
from typing import TypeVar

from reasoning_bench.errors import InputError
from reasoning_bench.planning.options import FLAGS, Options, describe_options
from reasoning_bench.planning.request import Request, make_request

Function = TypeVar("Function", bound=Callable[..., object])


def lists_options(names: Iterable[str] = FLAGS) -> Callable[[Function], Function]:
    """Make a decorator that adds these options to a docstring, ahead of what it returns."""

    def decorate(function: Function) -> Function:
        text = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = text.replace("Returns:", f"{describe_options(names)}\n\nReturns:")
        return function

    return decorate


def request_with_task(task: object, architectures: object, options: Options) -> Request:
    """Make the request of a function that cannot do without a task."""
    request = make_request(task, architectures, options)
    if not request.tasks:
        raise InputError("name a task with --task. See `reasoning-bench list`.")
    return request
