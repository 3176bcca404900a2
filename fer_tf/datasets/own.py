"""A user's own data: class folders or a sheet, with the rules that the two share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fer_tf.datasets import class_folders, label_sheet
from fer_tf.datasets.names import class_names, folded
from fer_tf.datasets.raters import agreement_of, shares_of
from fer_tf.datasets.sample import Dataset, Sample, Skipped
from fer_tf.datasets.sorting import sort_out
from fer_tf.media import FOLDER_FPS, FrameFolder

TERMS = "The user's own data, under its owner's terms"
FOLDER_REMEDY = """\
The folder should hold one folder a class, with or without train, val and test above them:
  happy/clip.mp4
  sad/photo.jpg
  sad/take1/0001.png  (a clip as numbered frames)"""
SHEET_REMEDY = "Each row needs a label and a path, which starts from the sheet's folder or from --data-dir."
PLACEHOLDERS = ("na", "n/a", "nan", "none", "null", "-", "?")


def read_folder(folder: Path) -> Dataset:
    dataset = _dataset(folder.resolve().name, class_folders.entries(folder))
    clips = sum(isinstance(sample.media, FrameFolder) for sample in dataset.samples)
    note = (
        f"Each folder of numbered images ({clips} in all) is read as one clip at "
        f"{FOLDER_FPS:g} frames a second. "
        "A sheet can give another rate, or list them as photos."
    )
    return replace(dataset, notes=[*dataset.notes, note]) if clips else dataset


def read_sheet(sheet: Path, folder: Path, columns: str = "") -> Dataset:
    return _dataset(sheet.stem, *label_sheet.read(sheet, folder, columns))


def _dataset(
    name: str, entries: Iterable[Sample | Skipped], answers: Mapping[str, list[str]] = {}, remarks: Sequence[str] = ()
) -> Dataset:
    samples, skipped = sort_out(entries)
    labels = [answers.get(sample.source, [sample.label]) for sample in samples]
    classes = class_names(label for each in labels for label in each)
    votes = [[classes[label] for label in each] for each in labels]
    samples, agreement = list(map(_voted, samples, votes, strict=True)), agreement_of(votes)
    notes = [*remarks, str(agreement)] if agreement else [*remarks]
    for column in ("label", "subject"):
        first = {getattr(sample, column): sample.source for sample in reversed(samples)}
        notes += [
            f"The {column} {value!r} (first for {source}) is read as a name, not as a missing value."
            for value, source in first.items()
            if value and folded(value) in PLACEHOLDERS
        ]
    if {sample.split for sample in samples} == {"train", "val"}:
        samples = [replace(sample, split="test") if sample.split == "val" else sample for sample in samples]
        notes.append("There is no test split, so val is the test set.")
    return Dataset(name, TERMS, samples, skipped, notes, agreement=agreement)


def _voted(sample: Sample, answers: Sequence[str]) -> Sample:
    shares = shares_of(answers)
    return replace(sample, label=next(iter(shares)), votes=shares if len(answers) > 1 else None)
