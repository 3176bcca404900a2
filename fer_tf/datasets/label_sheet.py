"""A user's sheet, with a row for each sample or for each rater of it. `columns.py` has its columns."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from fer_tf.datasets import annotation_tools as tools
from fer_tf.datasets.columns import REQUIRED, check_roles, titles_for
from fer_tf.datasets.locator import Locator
from fer_tf.datasets.names import class_key, folded, split_named
from fer_tf.datasets.sample import Sample, Skipped
from fer_tf.datasets.sheets import NoHeader, Row, plain_title, read_table, row_error, table_in
from fer_tf.datasets.times import Span, spans_of
from fer_tf.datasets.walk import source_of
from fer_tf.errors import UserError
from fer_tf.media import FOLDER_FPS, FrameFolder, Media, Segment, is_image, is_video, timing

OVERRUN_S = 1.0  # How far past a video's end a segment may reach.


class Listing(NamedTuple):
    entries: list[Sample | Skipped]
    answers: dict[str, list[str]]  # Each rater's label, by the sample's source.
    notes: list[str]


def read(sheet: Path, folder: Path, columns: str = "") -> Listing:
    rows = _rows(sheet, folder, columns)
    entries: list[Sample | Skipped] = []
    usable: list[tuple[Row, Path, Span | None]] = []
    locator, listed, timing_of = Locator(folder, [row.cells["path"] for row in rows]), set(), cache(timing)
    for row, span in zip(rows, spans_of(sheet, rows), strict=True):
        place, path = f"{sheet.name}, row {row.number} ({row.cells['path']})", locator.find(row.cells["path"])
        if path is None:
            entries.append(Skipped(place, "there is no such file" if row.cells["path"] else "no path"))
            continue
        listed.add(path)
        if not row.cells["label"]:
            entries.append(Skipped(place, "no label"))
        elif not _is_media(path):
            entries.append(Skipped(place, "not a photo, a video or a folder of frames"))
        elif span and (fault := _fault_of(span, path, timing_of(_media(sheet, row, path)))):
            entries.append(Skipped(place, fault))
        else:
            usable.append((row, path, span))
    for column in ("subject", "split", "rater"):
        _check_filled(sheet, [row for row, _, _ in usable], column)
    _check_filled(sheet, [row for row, path, _ in usable if path.is_dir()], "fps")

    by_rater: dict[str, dict[str, Row]] = {}
    for row, path, span in usable:
        whole, source = _media(sheet, row, path), source_of(path, folder)
        if span:  # It is named as a browser names a part of a video.
            segment = Segment(whole, *span, (timing_of(whole) or [FOLDER_FPS])[0])
            sample = _sample(sheet, row, f"{source}#t={span[0]:.9g},{span[1]:.9g}", segment)
        else:
            sample = _sample(sheet, row, source, whole)
        earlier, rater = by_rater.setdefault(sample.source, {}), folded(row.cells["rater"])
        if not earlier or rater in earlier:  # `sort_out` lists a repeat as one.
            entries.append(sample)
        _check_agrees(sheet, row, next(iter(earlier.values()), row), earlier.setdefault(rater, row))
    answers = {source: [row.cells["label"] for row in each.values()] for source, each in by_rater.items()}
    return Listing([*entries, *_unlisted(sheet, folder, listed)], answers, _describe_columns(rows[0]) if rows else [])


def _rows(sheet: Path, folder: Path, columns: str) -> list[Row]:
    titles, video = titles_for(columns), tools.video_named(sheet.stem, folder)
    required = {role: titles[role] for role in REQUIRED if not (role == "path" and video)}
    try:
        if sheet.suffix.lower() == ".json":
            rows = table_in(sheet, {sheet.name: tools.label_studio_grid(sheet)}, required, titles)
        else:
            rows = read_table(sheet, required, titles)
    except NoHeader as error:
        if sheet.suffix.lower() in (".json", ".xlsx") or not (grid := tools.elan_grid(sheet)):
            raise UserError(f"{error} If they have other titles, add --columns path=TITLE,label=TITLE.") from error
        if "file" not in grid[0] and not video:
            raise UserError(f"{sheet} looks like ELAN's, and names no video. Give it the name of its video.") from error
        rows = table_in(sheet, {sheet.name: grid}, required, titles, first_number=0)
    beside = cache(lambda name: tools.video_named(PureWindowsPath(name).stem, folder))
    for row in rows:
        if "path" not in row.titles and video:
            row.cells["path"] = video.name
        elif row.cells["path"].lower().endswith(".eaf") and (found := beside(row.cells["path"])):
            row.cells["path"] = found.name
        if folded(row.cells["subject"]) == tools.NO_SUBJECT:
            row.cells["subject"] = ""
    if rows:
        check_roles(sheet, rows, titles, columns)
    return rows


def _describe_columns(row: Row) -> list[str]:
    renamed = [f"{title!r} is the {role}" for role, title in row.titles.items() if plain_title(title) != role]
    notes = [f"In the sheet, {', '.join(renamed)}."] if renamed else []
    return notes + [f"Columns that training does not use: {', '.join(map(repr, row.others))}."] * bool(row.others)


def _sample(sheet: Path, row: Row, source: str, media: Media) -> Sample:
    split = split_named(row.cells["split"])
    if row.cells["split"] and not split:
        problem = f"the split {row.cells['split']!r} should be train, val or test."
        raise row_error(sheet, row.number, f"{problem} If {row.titles['split']!r} is no split, add --columns split=")
    groups = {title: cell for title, cell in row.others.items() if not tools.BOOKKEEPING.fullmatch(plain_title(title))}
    return Sample(source, media, row.cells["label"], folded(row.cells["subject"]) or None, split, groups=groups)


def _media(sheet: Path, row: Row, path: Path) -> Path | FrameFolder:
    return FrameFolder(path, _fps(sheet, row)) if path.is_dir() else path


def _is_media(path: Path) -> bool:
    return any(map(is_image, path.glob("*"))) if path.is_dir() else is_image(path) or is_video(path)


def _fault_of(span: Span, path: Path, timed: tuple[float, float] | None) -> str:
    (start, end), length = span, timed[1] if timed else 0
    if start == end:
        return "a point in time, not a segment"
    if is_image(path):
        return "a photo has no segments"
    return "past the end of its video" if length and (start >= length or end > length + OVERRUN_S) else ""


def _check_agrees(sheet: Path, row: Row, first: Row, same_rater: Row) -> None:
    def place(each: Row) -> tuple[str, str | None]:
        return folded(each.cells["subject"]), split_named(each.cells["split"])

    if place(first) != place(row):
        problem = f"row {first.number} lists {row.cells['path']} with another subject or split. Delete one of them."
        raise row_error(sheet, row.number, problem)
    if class_key(same_rater.cells["label"]) != class_key(row.cells["label"]):
        raters = "" if row.cells["rater"] else " If they are two raters', name that column with --columns rater=TITLE."
        problem = f"row {same_rater.number} lists {row.cells['path']} with another label. Delete one of them.{raters}"
        raise row_error(sheet, row.number, problem)


def _unlisted(sheet: Path, folder: Path, listed: set[Path]) -> Iterator[Skipped]:
    for parent in sorted({path.parent for path in listed} - listed):
        for path in sorted(set(parent.glob("*")) - listed):
            if is_image(path) or is_video(path):
                yield Skipped(source_of(path, folder), f"no row in {sheet.name}")


def _check_filled(sheet: Path, rows: Sequence[Row], column: str) -> None:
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
