"""The document: sections of tables, notes and figures, which any renderer can write.

All of its text is plain text, and escaping it is the renderers' job. A terminal has less room than
a page, so a section, a table, a column and a note each name the media that show them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto
from itertools import compress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Medium(Flag):
    """Where a document is read."""

    TERMINAL = auto()
    PAGE = auto()  # HTML and Markdown
    PAPER = auto()  # LaTeX
    ALL = TERMINAL | PAGE | PAPER


class Style(Enum):
    """What sets some text apart. A renderer ignores a style that its format lacks."""

    PLAIN = "plain"
    STRONG = "strong"
    ITALIC = "italic"
    FAINT = "faint"
    FAILURE = "failure"
    WARNING = "warning"
    MATH = "math"


@dataclass(frozen=True)
class Span:
    """A piece of an entry that has a style of its own."""

    text: str
    style: Style = Style.PLAIN


@dataclass(frozen=True)
class Entry:
    """What a table holds in one line and one column."""

    spans: Sequence[Span]
    style: Style = Style.PLAIN
    shade: float | None = None  # from 0 to 1, in a heat map

    @staticmethod
    def of(text: str, style: Style = Style.PLAIN, shade: float | None = None) -> Entry:
        """Make an entry that is all in one style."""
        return Entry([Span(text)], style, shade)

    @property
    def text(self) -> str:
        """Its text, without styles."""
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Line:
    """One line of a table, with an entry for each column."""

    entries: Sequence[Entry]
    style: Style = Style.PLAIN

    @staticmethod
    def of(*entries: str | Entry, style: Style = Style.PLAIN) -> Line:
        """Make a line in which text stands for a plain entry."""
        return Line([_as_entry(entry) for entry in entries], style)


@dataclass(frozen=True)
class Column:
    """One column of a table. Numbers are set to the right, and text to the left."""

    heading: str
    is_text: bool = False
    narrow_heading: str | None = None  # the heading over several lines, for where width is scarce
    link: str | None = None  # the anchor of the section that says more
    media: Medium = Medium.ALL


@dataclass(frozen=True)
class Table:
    """Columns, and groups of lines with a rule between one group and the next."""

    columns: Sequence[Column]
    groups: Sequence[Sequence[Line]]
    media: Medium = Medium.ALL

    @property
    def lines(self) -> list[Line]:
        """The lines of all its groups."""
        return [line for group in self.groups for line in group]

    @property
    def is_heat_map(self) -> bool:
        """Whether any entry is shaded."""
        entries = [entry for line in self.lines for entry in line.entries]
        return any(entry.shade is not None for entry in entries)

    def transposed(self) -> Table:
        """Swap its lines and its columns, for a table that would be too wide."""
        first, *others = self.columns
        columns = [first]
        for line in self.lines:
            heading = line.entries[0].text
            columns.append(Column(heading, narrow_heading=heading.replace("-", "-\n")))
        lines = []
        for index, column in enumerate(others, start=1):
            lines.append(Line.of(column.heading, *(line.entries[index] for line in self.lines)))
        return replace(self, columns=columns, groups=[lines])

    def shown_in(self, medium: Medium) -> Table:
        """Leave out the columns that a medium does not show."""
        is_shown = [medium in column.media for column in self.columns]

        def narrowed(line: Line) -> Line:
            return replace(line, entries=list(compress(line.entries, is_shown)))

        columns = list(compress(self.columns, is_shown))
        groups = [list(map(narrowed, group)) for group in self.groups]
        return replace(self, columns=columns, groups=groups)


@dataclass(frozen=True)
class Note:
    """A line of small print below the tables of a section."""

    text: str
    style: Style = Style.FAINT
    media: Medium = Medium.ALL


@dataclass(frozen=True)
class Picture:
    """A figure, which is drawn only if a renderer asks for it."""

    name: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Setting:
    """A named fact about how a section's numbers were made, for a reader who unfolds it."""

    name: str
    values: Sequence[str]
    is_code: bool = False


@dataclass(frozen=True)
class Section:
    """One subject of a document. Any of its parts may be empty."""

    title: str = ""
    caption: str = ""  # what the tables hold, worded to follow the title and a colon
    introduction: Sequence[str] = ()  # what a page says first, to a reader who is new to it
    paragraphs: Sequence[str] = ()  # what to conclude
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    settings: Sequence[Setting] = ()
    anchor: str | None = None  # by which a column links to it
    media: Medium = Medium.ALL

    @property
    def heading(self) -> str:
        """The title and the caption, in one line."""
        if self.title and self.caption:
            return f"{self.title}: {self.caption}"
        return self.title or self.caption_alone

    @property
    def caption_alone(self) -> str:
        """The caption as a sentence of its own."""
        if not self.caption:
            return ""
        return f"{self.caption[0].upper()}{self.caption[1:]}."

    def shown_in(self, medium: Medium) -> Section:
        """Leave out empty tables, and the tables, columns and notes that a medium does not show."""
        tables = [table for table in self.tables if table.lines and medium in table.media]
        tables = [table.shown_in(medium) for table in tables]
        notes = [note for note in self.notes if medium in note.media]
        return replace(self, tables=tables, notes=notes)


@dataclass(frozen=True)
class Document:
    """Sections, in the order in which they are read."""

    sections: Sequence[Section]

    def shown_in(self, medium: Medium) -> list[Section]:
        """List the sections that a medium shows, each with only the parts that it shows."""
        return [section.shown_in(medium) for section in self.sections if medium in section.media]


def _as_entry(entry: str | Entry) -> Entry:
    return Entry.of(entry) if isinstance(entry, str) else entry
