"""Write a document as Markdown, which has no place for its pictures and settings."""

import re
from collections.abc import Sequence

from reasoning_bench.reporting.document import Document, Medium, Section, Table
from reasoning_bench.reporting.text import printable

SPECIAL_CHARACTER = re.compile(r"([\\`*_\[\]<>|~$&#])")


def render(document: Document) -> str:
    """Write the sections that a page shows."""
    blocks = []
    for section in document.shown_in(Medium.PAGE):
        blocks += _blocks(section)
    return "\n\n".join(blocks) + "\n"


def render_table(table: Table) -> str:
    """Write a table in GitHub's syntax."""
    headings = [column.heading for column in table.columns]
    alignments = ["---" if column.is_text else "--:" for column in table.columns]
    lines = [_table_line(headings), f"|{'|'.join(alignments)}|"]
    for line in table.lines:
        lines.append(_table_line([entry.text for entry in line.entries]))
    return "\n".join(lines)


def _blocks(section: Section) -> list[str]:
    blocks = []
    if section.title:
        blocks.append(f"## {_escaped(section.title)}")
    blocks += [_escaped(paragraph) for paragraph in (*section.introduction, *section.paragraphs)]
    if section.caption:
        blocks.append(_escaped(section.caption_alone))
    blocks += [render_table(table) for table in section.tables]
    if section.notes:
        blocks.append("\n".join(f"- {_escaped(note.text)}" for note in section.notes))
    return blocks


def _table_line(texts: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escaped, texts))} |"


def _escaped(text: str) -> str:
    one_line = printable(text).replace("\n", " ")
    return SPECIAL_CHARACTER.sub(r"\\\1", one_line)
