"""FER+: ten people's votes on each FER2013 image, joined to it by row position."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from fer_tf.datasets import fer2013
from fer_tf.datasets.sample import Dataset, Sample, Skipped
from fer_tf.datasets.sheets import Row, read_table, row_error
from fer_tf.datasets.sorting import sort_out
from fer_tf.datasets.walk import MissingFile, find_beside, find_files
from fer_tf.errors import UserError

OBTAIN = f"Get fer2013new.csv from https://github.com/microsoft/FERPlus. {fer2013.OBTAIN}"
LAYOUT = f"{fer2013.LAYOUT}\n  fer2013new.csv"
TERMS = f"{fer2013.TERMS}; FER+ votes, Barsoum et al. 2016, MIT"
# In the file's order, which also settles a tie for the top vote.
EMOTIONS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
CHOICES = (*EMOTIONS, "unknown", "NF")
COLUMNS = {title: [title] for title in ("Usage", "Image name", *CHOICES)}
PUBLISHED = {"train": 28389, "test": 3553}  # FER2013's rows, less those voted unknown or not a face.


def read(folder: Path) -> Dataset:
    sheet = next(find_files(folder, r"fer2013new\.csv"), None)
    if sheet is None:
        raise MissingFile(f"Found no fer2013new.csv in {folder}.")
    records = fer2013.load_records(folder, *filter(Path.is_dir, find_beside(folder, "fer2013")))
    rows = read_table(sheet, COLUMNS, {})
    _check_order(sheet, rows, records)
    samples, skipped = sort_out(_entries(sheet, rows, records))
    return Dataset("ferplus", TERMS, samples, skipped, [fer2013.NOTE], published=PUBLISHED)


def _entries(sheet: Path, rows: list[Row], records: np.ndarray) -> Iterator[Sample | Skipped]:
    for entry, row in zip_longest(fer2013.entries(records), rows):
        if entry is None:
            yield Skipped(f"{sheet.name}, row {row.number}", "there is no such image")
        elif isinstance(entry, Skipped):
            yield entry
        elif row is None:
            yield Skipped(entry.source, f"no row in {sheet.name}")
        elif not all(row.cells[choice].isdecimal() for choice in CHOICES):
            raise row_error(sheet, row.number, "every count of votes should be a whole number.")
        else:
            yield _voted(entry, {choice: int(row.cells[choice]) for choice in CHOICES})


def _voted(sample: Sample, counts: dict[str, int]) -> Sample | Skipped:
    top = max(counts, key=counts.__getitem__)
    if top not in EMOTIONS or not counts[top]:
        return Skipped(sample.source, "voted unknown or not a face")
    total = sum(counts[emotion] for emotion in EMOTIONS)
    votes = {emotion: counts[emotion] / total for emotion in EMOTIONS}
    return replace(sample, label=top, votes=votes, intended=sample.label if top in fer2013.EMOTIONS else top)


def _check_order(sheet: Path, rows: list[Row], records: np.ndarray) -> None:
    """A sorted or filtered file would give every face another's votes. Either may lack its last part."""
    remedy = "Votes are joined to images by position, so use both files as they were published."
    usages, sheet_usages = records["usage"].astype(str).tolist(), [row.cells["Usage"].lower() for row in rows]
    for row, usage, sheet_usage in zip(rows, usages, sheet_usages, strict=False):
        if usage != sheet_usage:
            raise row_error(sheet, row.number, f"its Usage is not that of the same row of fer2013.csv. {remedy}")
    # As published, the names ascend with a handful of exceptions.
    order = np.argsort([name for row in rows if (name := row.cells["Image name"])], kind="stable")
    if np.abs(order - np.arange(len(order))).sum() > len(order) ** 2 / 100:
        raise UserError(f"The rows of {sheet} have been reordered. {remedy}")
    shorter, longer = sorted((usages, sheet_usages), key=len)
    if len(shorter) < len(longer) and longer[len(shorter)] in shorter:
        raise UserError(f"{sheet} has {len(rows):,} rows and fer2013.csv has {len(records):,}. {remedy}")
