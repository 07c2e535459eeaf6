"""CSV files as spreadsheets save and open them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import read_text

_TITLE_ROWS = 30
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_THOUSANDS = re.compile(r"(?<=\d)(?:[\s'](?=\d{3}(?!\d))|,(?=\d{3}\.)|\.(?=\d{3},))")
_GROUPED = re.compile(r"[1-9]\d?([.,])\d{3}")  # 1.234 is either about one pixel or about a thousand


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, int]  # the known columns, by their standard names
    unknown: list[str]  # the headings of the others
    _text: str
    _delimiter: str
    header: list[str]
    _header_line: int

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The line number and the known cells of each row that is not empty."""
        reader = csv.reader(io.StringIO(self._text, newline=""), delimiter=self._delimiter, skipinitialspace=True)
        try:
            for row in reader:
                if reader.line_num <= self._header_line or row == self.header or not "".join(row).strip():
                    continue
                if "".join(row[len(self.header) :]).strip():
                    raise CoverslipError(
                        f"{self.path}, line {reader.line_num}, has more cells than the header. Put quotes "
                        f'around any value that holds "{self._delimiter}".'
                    )
                cells = {name: _as_typed(row[i]) if i < len(row) else "" for name, i in self.columns.items()}
                yield reader.line_num, cells
        except csv.Error as error:
            raise CoverslipError(f"{self.path}, line {reader.line_num}, is not valid CSV: {error}.") from error

    def with_every_column(self) -> "Table":
        """The same table, whose `unknown` columns go by their headings."""
        others = {heading.strip(): self.header.index(heading) for heading in self.unknown}
        return replace(self, columns=others | self.columns, unknown=[])

    def check_decimal_marks(self, columns: Sequence[str]) -> None:
        """Refuse a number such as 1.234, unless other numbers show that its mark is a decimal one."""
        doubtful: dict[str, tuple[int, str]] = {}
        decimal = set()
        for line, cells in self.rows():
            for value in (cells[column] for column in columns):
                if grouped := _GROUPED.fullmatch(value):
                    doubtful.setdefault(grouped[1], (line, value))
                elif mark := re.fullmatch(r"-?\d*([.,])\d+", value):
                    decimal.add(mark[1])
        for mark_used, (line, value) in doubtful.items():
            if mark_used not in decimal:
                raise CoverslipError(
                    f'{self.path}, line {line}: "{value}" could have decimals or a thousands separator. '
                    "Save the numbers without thousands separators, and with one or two decimals."
                )


def open_table(path: Path, headings: Mapping[str, Sequence[str]], needed: Sequence[set[str]]) -> Table | None:
    """Find the header: the first row that has all the columns of one of the sets `needed`.

    `headings` gives each column's spellings, in lower case without punctuation, the likeliest first.
    """
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text[:65536], newline=""), delimiter=delimiter, skipinitialspace=True)
        for row in itertools.islice(reader, _TITLE_ROWS):
            keys = list(map(heading_key, row))
            found = {name: [keys.index(s) for s in spelt if s in keys] for name, spelt in headings.items()}
            columns = {name: places[0] for name, places in found.items() if places}
            if any(wanted <= columns.keys() for wanted in needed):
                if twice := [row[i] for i in columns.values() if keys.count(keys[i]) > 1]:
                    raise CoverslipError(f'{path} has two columns named "{twice[0]}". Rename one of them.')
                unknown = [cell for i, cell in enumerate(row) if keys[i] and i not in columns.values()]
                return Table(path, columns, unknown, text, delimiter, row, reader.line_num)
    return None


def heading_key(heading: str) -> str:
    """A heading in lower case, without punctuation and without a unit of pixels after it."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)\b(px|pixels?)\b", "", heading.strip().casefold()))


def number(text: object) -> float:
    """A number with a decimal point or comma, and any thousands separator that cannot be one. Raises ValueError."""
    plain = _THOUSANDS.sub("", unicodedata.normalize("NFKC", str(text)))
    return float(plain.replace(",", "."))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with path.open("w", newline="", encoding=encoding) as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        for row in rows:
            writer.writerow(f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else v for v in row)


def _as_typed(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
