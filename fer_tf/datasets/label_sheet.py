"""A user's sheet with a row a sample: path, label, and optionally subject, split and fps."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fer_tf.datasets.locator import Locator
from fer_tf.datasets.names import expression_named, folded, split_named
from fer_tf.datasets.sample import Sample, Skipped
from fer_tf.datasets.sheets import Row, read_table, row_error
from fer_tf.datasets.walk import source_of
from fer_tf.media import FOLDER_FPS, FrameFolder, Media, is_image, is_video

REQUIRED = {"path": ["path", "file path", "file", "file name"], "label": ["label", "class", "emotion", "expression"]}
OPTIONAL = {
    "subject": ["subject", "subject id", "participant", "participant id", "actor", "person"],
    "split": ["split"],
    "fps": ["fps"],
}


def entries(sheet: Path, folder: Path) -> Iterator[Sample | Skipped]:
    rows = read_table(sheet, REQUIRED, OPTIONAL)
    locator = Locator(folder, [row.cells["path"] for row in rows])
    usable: list[tuple[Row, Path]] = []
    listed = set()
    for row in rows:
        place = f"{sheet.name}, row {row.number} ({row.cells['path']})"
        path = locator.find(row.cells["path"])
        if path is None:
            yield Skipped(place, "there is no such file" if row.cells["path"] else "no path")
            continue
        listed.add(path)
        if not row.cells["label"]:
            yield Skipped(place, "no label")
        elif not _is_media(path):
            yield Skipped(place, "not a photo, a video or a folder of frames")
        else:
            usable.append((row, path))
    for column in ("subject", "split"):
        _check_filled(sheet, [row for row, _ in usable], column)
    _check_filled(sheet, [row for row, path in usable if path.is_dir()], "fps")

    first_rows: dict[str, Row] = {}
    for row, path in usable:
        source = source_of(path, folder)
        first = first_rows.setdefault(source, row)
        if _meaning(first) != _meaning(row):
            problem = f"row {first.number} lists {row.cells['path']} with other values. Delete one of them."
            raise row_error(sheet, row.number, problem)
        yield _sample(sheet, row, path, source)
    for parent in sorted({path.parent for path in listed} - listed):
        for path in sorted(set(parent.glob("*")) - listed):
            if is_image(path) or is_video(path):
                yield Skipped(source_of(path, folder), f"no row in {sheet.name}")


def _sample(sheet: Path, row: Row, path: Path, source: str) -> Sample:
    split = split_named(row.cells["split"])
    if row.cells["split"] and not split:
        raise row_error(sheet, row.number, f"the split {row.cells['split']!r} should be train, val or test.")
    media: Media = FrameFolder(path, _fps(sheet, row)) if path.is_dir() else path
    return Sample(source, media, row.cells["label"], folded(row.cells["subject"]) or None, split, groups=row.others)


def _is_media(path: Path) -> bool:
    return any(map(is_image, path.glob("*"))) if path.is_dir() else is_image(path) or is_video(path)


def _meaning(row: Row) -> tuple[str | None, ...]:
    label, subject, split = (row.cells[column] for column in ("label", "subject", "split"))
    return expression_named(label) or folded(label), folded(subject), split_named(split)


def _check_filled(sheet: Path, rows: list[Row], column: str) -> None:
    """A blank could mean "as above" or "unknown". A wrong guess can put a face in train and in test."""
    blank = [row for row in rows if not row.cells[column]]
    if 0 < len(blank) < len(rows):
        problem = f"no {column}, although other rows have one. Fill it in, or remove the column."
        raise row_error(sheet, blank[0].number, problem)


def _fps(sheet: Path, row: Row) -> float:
    text = row.cells["fps"]
    if not text:
        return FOLDER_FPS
    with suppress(ValueError):
        # A decimal comma, unless three digits after it could make it a thousands separator.
        fps = float(re.sub(r",(?=\d\d?$)", ".", text))
        if 0 < fps < math.inf:
            return fps
    raise row_error(sheet, row.number, f"the fps {text!r} should be a positive number such as 30 or 29.97.")
