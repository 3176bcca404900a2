"""A sheet's `start` and `end`: seconds, clock times, or milliseconds under a title that says so."""

import re
from collections.abc import Sequence
from pathlib import Path

from fer_tf.datasets.sheets import Row, row_error

ENDS = ("start", "end")
Span = tuple[float, float]

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):(?=[0-5]?\d\b))?(\d+(?:[.,]\d*)?|\.\d+) ?s?")
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_IN_MILLISECONDS = re.compile(r"(time|start|begin|end|stop|set|[ _(\[])(ms|msec|milliseconds?)\W*$", re.I)


def spans_of(sheet: Path, rows: Sequence[Row]) -> list[Span | None]:
    """Each row's start and end in seconds, or None for a whole file."""
    cells = (row.cells[role] for row in rows for role in ENDS)
    decimal_comma = any("," in cell and not _MAY_BE_THOUSANDS.fullmatch(cell) for cell in cells)

    def seconds(row: Row, role: str) -> float:
        text = row.cells[role]
        if not (time := _TIME.fullmatch(text)):
            raise row_error(sheet, row.number, f"the {role} {text!r} should be seconds or a time, as 83.5 or 1:23.5.")
        if _MAY_BE_THOUSANDS.fullmatch(text) and not decimal_comma:
            either = f"{text.replace(',', '.')} or {text.replace(',', '')}"
            raise row_error(sheet, row.number, f"the {role} {text!r} could be {either}. Write it as one of those.")
        hours, minutes, rest = (float(part.replace(",", ".")) for part in time.groups("0"))
        in_milliseconds = not time[2] and _IN_MILLISECONDS.search(row.titles[role])
        return round(3600 * hours + 60 * minutes + rest / (1000 if in_milliseconds else 1), 6)

    def span(row: Row) -> Span | None:
        if not any(row.cells[role] for role in ENDS):
            return None
        start, end = (seconds(row, role) for role in ENDS)
        if end < start:
            raise row_error(sheet, row.number, f"it ends at {end:g} s, before it starts at {start:g} s.")
        return start, end

    return list(map(span, rows))
