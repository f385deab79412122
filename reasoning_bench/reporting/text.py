"""Numbers and users' text, as they appear in a terminal."""

import io
import unicodedata

from rich.console import Console, RenderableType
from rich.text import Text

PAGE_WIDTH = 2_000  # in a file or a pipe, a line is never broken


def printable(text: str) -> str:
    """Text in which control characters are spelt out, so that it cannot steer a terminal."""
    return "".join(
        c.encode("unicode_escape").decode()
        if c != "\n" and unicodedata.category(c) in ("Cc", "Cs")
        else c
        for c in text
    )


def plain(text: str, style: str = "") -> Text:
    """Text that rich will not read as markup."""
    return Text(printable(text), style=style)


def rendered(content: RenderableType) -> str:
    console = Console(file=io.StringIO(), width=PAGE_WIDTH, color_system=None)
    with console.capture() as capture:
        console.print(content)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{100 * fraction:z.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
