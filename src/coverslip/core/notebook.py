"""HTML for `_repr_html_`, by which Jupyter shows an object. All text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading."""
    heading, *body = rows
    lines = "".join(_row(row, "td") for row in body)
    return f"<table><thead>{_row(heading, 'th')}</thead><tbody>{lines}</tbody></table>"


def html_paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _row(cells: Sequence[object], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
