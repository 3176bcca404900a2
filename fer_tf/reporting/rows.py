"""Rows of results as lines of a table, of CSV or of JSON Lines."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from fer_tf.inference.face import Face
from fer_tf.reporting.cases import as_text, score_columns

COLUMNS = ("source", "frame", "time_s", "track", "x", "y", "width", "height", "status", "label", "confidence")
LAST_COLUMNS = ("yaw", "roll", "referenced", "reason")  # After the scores.
TABLE = "{:>6} {:>8} {:>5} {:>5} {:>5} {:>5} {:>6}  {:10} {:10} {:>10}  "

Row = dict[str, Any]


class Layout(NamedTuple):
    header: str
    line: Callable[[Row], str]


def face_row(source: str, face: Face) -> Row:
    time_s = None if face.time_s is None else round(face.time_s, 3)
    values = (source, face.frame, time_s, face.track, *face.box, "ok", face.label, round(face.confidence, 6))
    scores = (round(score, 6) for score in face.probabilities.values())
    last = (face.yaw, face.roll, face.referenced, None)
    return dict(zip(row_columns(list(face.probabilities)), (*values, *scores, *last), strict=True))


def are_our_columns(names: Sequence[str]) -> bool:
    """Of any model and release. A column that somebody has added makes the file theirs."""
    first, rest = names[: len(COLUMNS)], names[len(COLUMNS) :]
    return tuple(first) == COLUMNS and all(name.startswith("p_") or name in LAST_COLUMNS for name in rest)


def as_csv(classes: Sequence[str]) -> Layout:
    columns = row_columns(classes)
    return Layout(_csv_line(columns), lambda row: _csv_line(map(row.get, columns)))


def as_json_lines(classes: Sequence[str]) -> Layout:
    blank = dict.fromkeys(row_columns(classes))
    return Layout("", lambda row: json.dumps(blank | row) + "\n")


def as_table(referenced: bool = False) -> Layout:
    columns = (*COLUMNS[1:], *["referenced"] * referenced, "source")  # Last, because its width is not known.
    line = (TABLE + "{:10}  " * referenced + "{}\n").format
    return Layout(line(*columns), lambda row: line(*(printable(row.get(name)) for name in columns)))


def printable(value: Any) -> str:
    text = "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else ascii(text)


def row_columns(classes: Sequence[str]) -> list[str]:
    return [*COLUMNS, *score_columns(classes), *LAST_COLUMNS]


def _csv_line(cells: Iterable[Any]) -> str:
    text = io.StringIO()
    # The writer quotes a carriage return only if its own line ending has one.
    csv.writer(text).writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue().removesuffix("\r\n") + "\n"
