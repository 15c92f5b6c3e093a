"""Reads a user's table as it was really saved: any separator, title rows, local spellings."""

import csv
import io
import logging
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from ...errors import InputError
from .cells import CellError, parse_dates, parse_numbers

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 1_000_000_000

File: TypeAlias = Path | zipfile.Path

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30

logger = logging.getLogger(__name__)

csv.field_size_limit(MAX_BYTES)  # A boundary written as text is one long cell.


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number", "date"] = "text"
    required: bool = True
    aliases: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    blanks: bool = False
    """Whether a required column may have empty cells."""
    advice: str = ""
    """Another remedy for a value beyond the limits."""


LON = Column("lon", "number", aliases=("longitude", "lng", "long"), limits=(-180, 180))
LAT = Column(
    "lat",
    "number",
    aliases=("latitude",),
    limits=(-90, 90),
    advice=", or exchange the headers if longitude and latitude are swapped",
)


def find_column(headers: Iterable[object], *names: str) -> str | None:
    """The header that spells the earliest of `names`, whatever its case and punctuation."""
    spelt = {_plain(str(header)): str(header) for header in reversed(list(headers))}
    return next((spelt[_plain(name)] for name in names if _plain(name) in spelt), None)


def read_table(path: Path | str, columns: Sequence[Column]) -> pd.DataFrame:
    """`columns` typed and under their own names, and the rest as text, indexed by line number."""
    path = Path(path)
    return with_types(read_cells(path, columns), columns, path.name)


def read_cells(file: File, columns: Sequence[Column]) -> pd.DataFrame:
    """All as text, indexed by line number. `columns` tell which row is the header."""
    if not file.is_file():
        raise InputError(f"There is no file {file}; check the path.")
    _check_size(file.name, size_of(file))
    read_rows = _sheet_rows if file.suffix.lower() == ".xlsx" else _text_rows
    return _below_header(read_rows(file, columns), columns, file)


def size_of(file: File) -> int:
    """In bytes, when unpacked."""
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def with_types(cells: pd.DataFrame, columns: Sequence[Column], name: str) -> pd.DataFrame:
    """`columns` typed and under their own names, after the other cells of the file `name`."""
    others, typed = list(cells.columns), {}
    for column in columns:
        header = find_column(others, column.name, *column.aliases)
        if header:
            others.remove(header)
        texts = cells[header] if header else pd.Series("", cells.index, dtype=object)
        try:
            typed[column.name] = _typed(texts, column)
        except CellError as error:
            raise InputError(
                f"{name}, line {error.line}, column '{header}': {error.problem}."
            ) from None
    return pd.concat([cells[others], pd.DataFrame(typed, cells.index)], axis="columns")


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds over {MAX_BYTES // 10**9} GB; split it by district.")


def _plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


def _header_fit(row: Sequence[str], columns: Sequence[Column]) -> tuple[int, int]:
    """The row that names most of the wanted columns is the header; failing that, the fullest."""
    spelt = set(map(_plain, row))
    named = sum(any(_plain(name) in spelt for name in (c.name, *c.aliases)) for c in columns)
    return named, sum(bool(cell.strip()) for cell in row)


def _best_fit(rows: Iterable[Sequence[str]], columns: Sequence[Column]) -> tuple[int, int]:
    top = islice(rows, _HEADER_WITHIN_ROWS)
    return max((_header_fit(row, columns) for row in top), default=(0, 0))


def _sheet_rows(path: File, columns: Sequence[Column]) -> list[list[str]]:
    """Of the first sheet that names most of the wanted columns."""
    data = io.BytesIO(path.read_bytes())
    try:
        _check_size(path.name, sum(part.file_size for part in zipfile.ZipFile(data).infolist()))
        book = pd.read_excel(data, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path.name} is not an Excel workbook; save it again.") from error
    # Only a formula's error reads as null.
    sheets = {name: cells.fillna("#ERROR").to_numpy().tolist() for name, cells in book.items()}
    named = {name: _best_fit(rows, columns)[0] for name, rows in sheets.items()}
    best, *rivals = (name for name in named if named[name] == max(named.values()))
    if rivals and named[best]:
        logger.warning("Of the sheets of %s, only '%s' is read.", path.name, best)
    return sheets[best]


def _text_rows(path: File, columns: Sequence[Column]) -> list[list[str]]:
    from bs4 import UnicodeDammit

    # Excel saves "CSV" in Windows-1252, and "Unicode Text" in UTF-16 with a byte order mark.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    top = list(islice(io.StringIO(text, newline=None), _HEADER_WITHIN_ROWS))

    def fit(separator: str) -> tuple[int, int]:
        return _best_fit(csv.reader(top, delimiter=separator, skipinitialspace=True), columns)

    try:
        separator = max(_SEPARATORS, key=fit)
        lines = io.StringIO(text, newline=None)
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table ({error}); check its quotes.") from error


def _below_header(rows: list[list[str]], columns: Sequence[Column], path: File) -> pd.DataFrame:
    fits = [_header_fit(row, columns) for row in rows[:_HEADER_WITHIN_ROWS]]
    if not fits or max(fits) == (0, 0):
        raise InputError(f"{path.name} is empty; choose a table with a header and rows.")
    start = fits.index(max(fits))
    header = [cell.strip() for cell in rows[start]]
    _check_header(header, columns, path)
    width, lines, body = len(header), [], []
    for line, row in enumerate(rows[start + 1 :], start + 2):
        cells = list(map(str.strip, row))
        if any(cells[width:]):
            raise InputError(
                f"{path.name}, line {line}, has more cells than the header; "
                "put quotes around values that contain the separator."
            )
        if any(cells) and cells != header:
            lines.append(line)
            body.append(cells if len(cells) == width else (cells + [""] * width)[:width])
    table = pd.DataFrame(body, index=pd.Index(lines, dtype=int), columns=header, dtype=object)
    return table.loc[:, (table.columns != "") & ~table.columns.duplicated()]


def _check_header(header: list[str], columns: Sequence[Column], path: File) -> None:
    absent = []
    for column in columns:
        found = find_column(header, column.name, *column.aliases)
        if found is None and column.required:
            absent.append(column.name)
        if found and [_plain(cell) for cell in header].count(_plain(found)) > 1:
            raise InputError(f"{path.name} has two columns named '{found}'; remove one.")
    if absent:
        present = ", ".join(filter(None, header))[:200]
        raise InputError(
            f"{path.name} has no column {' or '.join(map(repr, absent))}, only {present}; "
            "add or rename it."
        )


def _typed(cells: pd.Series, column: Column) -> pd.Series:
    if column.kind == "text":
        values = cells.astype(str)
        empty = cells == ""
    else:
        values = parse_numbers(cells) if column.kind == "number" else parse_dates(cells)
        empty = values.isna()
    if column.required and not column.blanks and empty.any():
        raise CellError(empty.idxmax(), "the value is missing; fill it in or remove the row")
    if column.limits:
        low, high = column.limits
        outside = (values < low) | (values > high)
        if outside.any():
            line = outside.idxmax()
            remedy = f"give {low:g} to {high:g}{column.advice}"
            raise CellError(line, f"{cells[line]} is out of range; {remedy}")
    return values
