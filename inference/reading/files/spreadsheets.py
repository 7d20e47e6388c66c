"""Delimited text and Excel: tables whose header has to be searched for, since titles may stand above it."""

import csv
import gzip
import io
import tempfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import pandas as pd

from haulout.errors import LIMITS, check_count
from haulout.inference.reading.columns import NAMES, candidates

SEPARATORS = ",;\t| "
HEADER_SEARCH_ROWS = 100  # This leaves room for a long preamble, without scoring a whole file.
HEADER_SEARCH_CHARACTERS = 10_000  # of each line, so that a file with no line breaks cannot stall the search
SPACE_WEIGHT = 1 / 4  # Spaces also part the words of titles and headings, so the names that they reveal count less.
# What spreadsheets save as text. A table has too few words to tell these from the code pages of other languages.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CHUNK_BYTES = 2**20
MOST_UNCHECKED_BYTES = 2**28  # Beyond this, a gzip file is unpacked to disk until its size is known to be allowed.


@dataclass(frozen=True)
class Header:
    """The row that looks most like a header, counted from 0, and how many roles it names."""

    row: int
    roles: int


@dataclass(frozen=True)
class Layout:
    """The top of a text file as one separator would split it."""

    separator: str
    header: Header
    width: int  # the most cells in a row, from the header down

    @property
    def score(self) -> float:
        weight = SPACE_WEIGHT if self.separator == " " else 1
        return weight * self.header.roles


def read_delimited(path: Path, stated: Collection[str]) -> pd.DataFrame:
    """Text with any usual separator, gzipped or not. Every cell stays text. `stated` are headings to look for."""
    with _open_text(path) as file:
        top = [line[:HEADER_SEARCH_CHARACTERS] for line in islice(file, HEADER_SEARCH_ROWS)]
        if not "".join(top).strip():
            return pd.DataFrame()
        layout = _likeliest_layout(top, stated)
        file.seek(0)
        for _ in range(layout.header.row):
            file.readline()
        cells = pd.read_csv(
            file,
            sep=layout.separator,
            names=range(layout.width),
            dtype="string",
            skipinitialspace=True,
            skip_blank_lines=False,  # Blank lines count in the row numbers that the user sees.
            nrows=LIMITS["rows"] + 2,  # The header, and one row too many so that the excess is noticed.
        )
    if _has_row_names(cells):
        cells.iloc[0] = cells.iloc[0].shift()
    return _under_header(cells, layout.header)


def read_sheets(path: Path, stated: Collection[str]) -> dict[str, pd.DataFrame]:
    """The sheets of a workbook that have anything on them."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype="string")
    tables = {}
    for name, sheet in sheets.items():
        if not sheet.empty:
            header = _find_header(sheet.head(HEADER_SEARCH_ROWS).fillna("").to_numpy(), stated)
            tables[name] = _under_header(sheet.iloc[header.row :], header)
    return tables


def numbered(table: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    """A table indexed by its row numbers."""
    return table.set_axis(pd.RangeIndex(first, first + len(table)))


def _open_text(path: Path) -> TextIO:
    match = charset_normalizer.from_bytes(_read_bytes(path), cp_isolation=ENCODINGS, threshold=1).best()
    if match is None:
        raise ValueError("it is not text in a usual encoding; save it as CSV UTF-8")
    return io.TextIOWrapper(io.BytesIO(str(match).encode()), encoding="utf-8")


def _read_bytes(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        check_count("bytes of text", path.stat().st_size, "Split the data.", least=0)
        return path.read_bytes()
    with gzip.open(path) as file, tempfile.SpooledTemporaryFile(MOST_UNCHECKED_BYTES) as unpacked:
        while chunk := file.read(CHUNK_BYTES):
            check_count("bytes of text", file.tell(), "Split the data.")
            unpacked.write(chunk)
        unpacked.seek(0)
        return unpacked.read()


def _likeliest_layout(lines: list[str], stated: Collection[str]) -> Layout:
    """The layout that reveals the most known headings, or else that of the commonest separator in the first line."""
    layouts = [_layout(lines, separator, stated) for separator in SEPARATORS]
    best = max(layouts, key=lambda layout: layout.score)
    if best.header.roles:
        return best
    punctuated = [layout for layout in layouts if layout.separator != " "]
    return max(punctuated, key=lambda layout: lines[0].count(layout.separator))


def _layout(lines: list[str], separator: str, stated: Collection[str]) -> Layout:
    # Each line is split alone, so that a stray quote in a title cannot swallow the header.
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
    header = _find_header(rows, stated)
    return Layout(separator, header, width=max(len(row) for row in rows[header.row :]))


def _find_header(rows: Iterable[Sequence[object]], stated: Collection[str]) -> Header:
    headers = [Header(number, _roles_named(row, stated)) for number, row in enumerate(rows)]
    return max(headers, key=lambda header: header.roles, default=Header(row=0, roles=0))


def _roles_named(row: Sequence[object], stated: Collection[str]) -> int:
    cells = [str(cell).strip() for cell in row]
    others = [cell for cell in cells if cell not in stated]
    return sum(heading in cells for heading in stated) + sum(1 for role in NAMES if candidates(role, others))


def _has_row_names(cells: pd.DataFrame) -> bool:
    """R writes row names with no heading above them, which leaves the header one cell short."""
    return len(cells) > 1 and pd.isna(cells.iloc[0, -1]) and cells.iloc[1:, -1].notna().all() and cells[0].is_unique


def _under_header(cells: pd.DataFrame, header: Header) -> pd.DataFrame:
    """Cells whose first row is the header, as a table with those headings."""
    headings = cells.iloc[0].fillna("").astype(str).str.strip()
    # Trailing spaces make a repeated heading unique but leave it recognisable, so that it is seen to clash.
    repeats = headings.groupby(headings).cumcount()
    headings += repeats.map(lambda count: " " * count)
    header_number = header.row + 1  # Users count from 1.
    return numbered(cells.iloc[1:].set_axis(list(headings), axis=1), first=header_number + 1)
