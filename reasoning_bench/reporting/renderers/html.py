"""Write a document as one HTML page that works offline, or some sections as a notebook's output."""

import base64
from collections.abc import Sequence

import jinja2

from reasoning_bench.reporting.document import Document, Medium, Picture, Section
from reasoning_bench.reporting.figures import canvas
from reasoning_bench.reporting.text import printable
from reasoning_bench.version import VERSION


def render(document: Document) -> str:
    """Write the sections that a page shows, with their pictures inside the file."""
    return _filled("page.html", document.shown_in(Medium.PAGE))


def render_fragment(sections: Sequence[Section]) -> str:
    """Write some sections for a notebook, which shows of each what a terminal would."""
    return _filled("sections.html", Document(sections).shown_in(Medium.TERMINAL))


def _filled(template: str, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reasoning_bench.reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_without_control_characters,
    )
    return environment.get_template(template).render(
        sections=sections, data_url=_data_url, version=VERSION
    )


def _data_url(picture: Picture) -> str:
    svg = canvas.render(picture.draw, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _without_control_characters(value: object) -> object:
    # The subclass of str that macros return is markup already, and must stay so.
    if type(value) is str:
        return printable(value)
    return value
