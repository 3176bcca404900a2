"""The cells of a CSV file or a workbook as text, and the table among them."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fer_tf.errors import UserError

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".xlsx")
SEPARATORS = ",;\t|"

Grid = list[list[str]]
Columns = Mapping[str, Sequence[str]]  # The titles that each column goes by, the preferred one first.


class NoHeader(UserError):
    """A sheet without the titles that it needs."""


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: dict[str, str]  # By column; empty where the sheet lacks an optional column.
    others: dict[str, str]  # The further columns, by their titles.
    titles: Mapping[str, str]  # Of the columns that the sheet has.


def read_table(path: Path, required: Columns, optional: Columns) -> list[Row]:
    """The rows below the header, wherever that is, without blank rows and repeats of the header."""
    grids = read_workbook(path) if path.suffix.lower() == ".xlsx" else {path.name: _read_csv(path, required)}
    return table_in(path, grids, required, optional)


def table_in(
    path: Path, grids: Mapping[str, Grid], required: Columns, optional: Columns, first_number: int = 1
) -> list[Row]:
    tops = {name: top for name, grid in grids.items() if (top := _header_index(grid, required)) is not None}
    if not tops:
        titles = " and ".join(repr(titles[0]) for titles in required.values())
        widest = max((line for grid in grids.values() for line in grid[:10]), key=_filled, default=[])
        seen = f" It has {', '.join(repr(cell[:40]) for cell in widest[:30] if cell)}." if any(widest) else ""
        raise NoHeader(f"{path} has no header row with the columns {titles}.{seen} Add one above the data.")
    if len(tops) > 1:
        raise UserError(f"{path} has labels on several worksheets ({', '.join(tops)}). Put them on one.")
    [(name, top)] = tops.items()
    grid, columns = grids[name], {**required, **optional}
    header = [plain_title(cell) for cell in grid[top]]
    places = _places(header, columns)
    for place in places.values():
        if header.count(header[place]) > 1:
            raise row_error(path, top + 1, f"two columns are named {grid[top][place]!r}. Rename one.")

    further = {title: place for place, title in enumerate(grid[top]) if title and place not in places.values()}
    rows, used = [], {column: grid[top][place] for column, place in places.items()}
    for number, line in enumerate(grid[top + 1 :], top + 1 + first_number):
        if any(line[len(header) :]):
            raise row_error(path, number, "more cells than the header. Quote any cell that holds a separator.")
        cells = {column: line[place] for column, place in places.items() if place < len(line)}
        for text in cells.values():
            if re.search(r"[\r\n]|^#(N/A|REF!|VALUE!|NAME\?|DIV/0!)$", text):
                raise row_error(path, number, f"{text[:60]!r} has a line break or a formula's error. Retype it.")
        if any(cells.values()) and [plain_title(cell) for cell in line] != header:
            others = {title: "".join(line[place : place + 1]) for title, place in further.items()}
            rows.append(Row(number, dict.fromkeys(columns, "") | cells, others, used))
    return rows


def read_workbook(path: Path) -> dict[str, Grid]:
    """Every visible worksheet, by name."""
    import openpyxl  # Here, because it would add a tenth of a second to every prediction's start.

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and other things that are not values.
            workbook = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # A damaged file can fail in zipfile, zlib, the XML parser or anywhere in openpyxl.
        raise UserError(f"Cannot read {path} ({error}). Save it again as an .xlsx workbook.") from error
    return {sheet.title: _grid(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"}


def row_error(path: Path, number: int, problem: str) -> UserError:
    return UserError(f"{path}, row {number}: {problem}")


def _grid(sheet: Any) -> Grid:
    grid = [["" if value is None else str(value).strip() for value in row] for row in sheet.values]
    for block in sheet.merged_cells.ranges:  # Only the first cell of a merged block stores its value.
        for row in range(block.min_row, block.max_row):
            grid[row][block.min_col - 1] = grid[block.min_row - 1][block.min_col - 1]
    return grid


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _read_csv(path: Path, required: Columns) -> Grid:
    """Split at whichever separator gives the header. Without one, the first lines, for the message."""
    text = read_text(path)
    lines = text.splitlines()
    for separator in SEPARATORS:
        if _header_index((_roughly_split(line, separator) for line in lines), required) is None:
            continue
        grid: Grid = []
        try:
            for line in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True):
                grid.append([cell.strip() for cell in line])
        except csv.Error as error:
            raise row_error(path, len(grid) + 1, f"{error}. Check its quotation marks.") from error
        return grid
    return [_roughly_split(line, max(SEPARATORS, key=line.count)) for line in lines[:10]]


def _roughly_split(line: str, separator: str) -> list[str]:
    """Whatever is wrong with its quotation marks."""
    return [cell.strip('" ') for cell in re.findall(f'"[^"]*"|[^{separator}]+', line)]


def _filled(line: list[str]) -> int:
    return sum(map(bool, line))


def _header_index(grid: Iterable[list[str]], required: Columns) -> int | None:
    wanted = [set(map(plain_title, titles)) for titles in required.values()]
    for index, line in enumerate(grid):
        if all(titles.intersection(map(plain_title, line)) for titles in wanted):
            return index
    return None


def _places(header: list[str], columns: Columns) -> dict[str, int]:
    places: dict[str, int] = {}
    for column, titles in columns.items():
        for title in map(plain_title, titles):
            if title in header:
                places.setdefault(column, header.index(title))
    return places


def plain_title(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).casefold()
