"""A document as an unsigned PDF. It reaches the template as JSON, so that text stays text."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime

from crucible_core.errors import BadInput
from crucible_core.evidence.report import fonts
from crucible_core.evidence.report.characters import spelled, visible
from crucible_core.evidence.report.document import (
    Banner,
    Block,
    Bullets,
    Chart,
    Document,
    Fields,
    Heading,
    Note,
    Paragraph,
    Span,
    Table,
    Terms,
    Text,
    spans_of,
)
from crucible_core.projections.wording import limit

TEMPLATE = fonts.FOLDER.parent / "report.typ"

MOST_PARTS = 20_000
"""Spans and pieces of words. Typst's memory grows with them, and the events may be a stranger's."""
MOST_CHARACTERS = 600_000

_LONGEST_WORD = 20
_PIECE = 8
_TABLE_CHARACTERS = 93
"""About how many fit across a table, of which each cell's padding takes one."""
_SPELLING_NOTE = Note(
    "A character that is invisible, or that this report’s fonts lack, is written as its Unicode "
    "number in square brackets."
)


def typeset(document: Document, at: datetime) -> bytes:
    import typst

    content = _as_json(document, at.astimezone(UTC))
    if _share_of_limits(content) > 1:
        raise BadInput(
            "This report is too long to draw as a PDF: it lists too many moves, obligations "
            "or runs. Write it as Markdown, or shorten the spec."
        )
    own_fonts = typst.Fonts(
        include_system_fonts=False, include_embedded_fonts=False, font_paths=[fonts.FOLDER]
    )
    return typst.compile(
        TEMPLATE.read_text("utf-8").encode(),
        font_paths=own_fonts,
        sys_inputs={"report": content},
    )


def room_taken_by(blocks: Iterable[Block]) -> float:
    """As a share of the most that a PDF may hold."""
    return _share_of_limits(json.dumps([_block(block) for block in blocks]))


def _share_of_limits(content: str) -> float:
    # In the JSON, each piece is followed by another or closes its span.
    parts = content.count('", "') + content.count('"]]')
    return max(parts / MOST_PARTS, len(content) / MOST_CHARACTERS)


def _as_json(document: Document, at: datetime) -> str:
    content = {
        "title": document.title,
        "name": _drawn(Span(document.subject)),
        "subject": _text(document.subject),
        "byline": _text(document.byline),
        "footer": _text(document.footer),
        "date": {"year": at.year, "month": at.month, "day": at.day},
        "sections": [
            {"title": section.title, "blocks": [_block(block) for block in section.blocks]}
            for section in document.sections
        ],
    }
    spelling = [_block(_SPELLING_NOTE)] if "[U+" in json.dumps(content) else []
    return json.dumps(content | {"endnotes": spelling})


def _block(block: Block) -> dict[str, object]:
    match block:
        case Banner():
            return {"kind": "banner", "outcome": block.outcome, "text": _text(block.text)}
        case Heading():
            return {"kind": "heading", "text": _text(block.text)}
        case Paragraph():
            return {"kind": "paragraph", "text": _text(block.text)}
        case Note():
            return {"kind": "note", "text": _text(block.text)}
        case Bullets():
            return {"kind": "bullets", "items": [_text(item) for item in block.items]}
        case Fields():
            rows = [[_text(name), _text(text)] for name, text in block.rows]
            return {"kind": "fields", "rows": rows, "short": _is_short(block.rows)}
        case Terms():
            return {"kind": "terms", "rows": [list(map(_text, row)) for row in block.rows]}
        case Table():
            width = sum(column.width for column in block.columns)
            rooms = [_TABLE_CHARACTERS * column.width // width - 1 for column in block.columns]
            return {
                "kind": "table",
                "columns": [asdict(column) for column in block.columns],
                "rows": [list(map(_text, row, rooms)) for row in block.rows],
                "caption": _text(block.caption) if block.caption else None,
                "short": _is_short(block.rows),
            }
        case Chart():
            return {"kind": "chart", "red_line_label": limit(block.red_line)} | asdict(block)


def _is_short(rows: tuple[tuple[Text, ...], ...]) -> bool:
    """Whether it surely fits a page, and so may be kept on one."""
    length = sum(len(_drawn(span)) for row in rows[:13] for text in row for span in spans_of(text))
    return len(rows) <= 12 and length <= 900


def _text(text: Text, room: int = _LONGEST_WORD) -> list[tuple[str, list[str]]]:
    longest = min(room, _LONGEST_WORD)
    return [(span.style, _pieces(_drawn(span), longest)) for span in spans_of(text)]


def _drawn(span: Span) -> str:
    text, drawable = visible(span), fonts.drawable()
    if drawable.issuperset(text):
        return text
    return "".join(each if each in drawable else spelled(each) for each in text)


def _pieces(text: str, longest: int) -> list[str]:
    """A line may end between pieces, so that no long word runs out of its cell."""
    # Words that no-break spaces tie together, as in a move, get more room.
    long_words = re.finditer(rf"[^ ]{{41,}}|[^ \xa0]{{{longest + 1},}}", text)
    piece = _PIECE if longest == _LONGEST_WORD else _PIECE // 2
    cuts = [
        cut for word in long_words for cut in range(word.start() + piece, word.end() - 2, piece)
    ]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
