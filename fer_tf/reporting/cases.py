"""The test samples of a run with their scores, and `predictions.csv`."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

COLUMNS = ["source", "subject", "fold", "truth", "status", "label"]
REFERENCED = "with_reference"  # The variant that --reference adds; NaN for a sample without one.


class Case(NamedTuple):
    source: str
    subject: str | None
    fold: str
    truth: str
    status: str
    pose: int | None = None
    groups: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Predictions:
    classes: Sequence[str]
    cases: Sequence[Case]
    probabilities: np.ndarray  # [cases, classes]; NaN where the status is not "ok".
    variants: Mapping[str, np.ndarray] = field(default_factory=dict)  # Other ways to score the same cases.

    @property
    def truth(self) -> np.ndarray:
        return np.array([self.classes.index(case.truth) for case in self.cases], int)

    @property
    def answers(self) -> np.ndarray:
        return answers_of(self.probabilities)

    def among(self, mask: Sequence[bool]) -> Predictions:
        return Predictions(self.classes, list(compress(self.cases, mask)), self.probabilities[np.array(mask, bool)])

    def with_classes(self, classes: Sequence[str]) -> Predictions:
        """For these or more classes, in another order."""
        return Predictions(classes, self.cases, self.probabilities @ np.equal.outer(self.classes, classes))

    @staticmethod
    def from_csv(text: str) -> Predictions:
        """Raises a ValueError for what `to_csv` has not written. The file's rounding changes no answer."""
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        if header[: len(COLUMNS)] != COLUMNS or any(len(row) != len(header) for row in rows):
            raise ValueError("predictions.csv has other columns")
        classes = [title.removeprefix("p_") for title in header[len(COLUMNS) :]]
        places, cases = {as_text(name): index for index, name in enumerate(classes)}, []
        scores = np.array([[cell or "nan" for cell in row[len(COLUMNS) :]] for row in rows], float)
        for index, (source, subject, fold, truth, status, label, *_) in enumerate(rows):
            cases.append(Case(source, subject or None, fold, classes[places[truth]], status))
            if label:
                scores[index, places[label]] += 1e-9
        return Predictions(classes, cases, scores)

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow([*COLUMNS, *score_columns(self.classes)])
        for case, scores in zip(self.cases, self.probabilities, strict=True):
            scored = case.status == "ok"
            label = self.classes[scores.argmax()] if scored else ""
            words = map(as_text, (case.source, case.subject or "", case.fold, case.truth, case.status, label))
            writer.writerow([*words, *(f"{score:.6f}" if scored else "" for score in scores)])
        return text.getvalue()


def answers_of(probabilities: np.ndarray) -> np.ndarray:
    """Each row's class, or the number of classes where there is no score."""
    return np.where(np.isnan(probabilities[:, 0]), probabilities.shape[1], probabilities.argmax(1))


def score_columns(classes: Sequence[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell such as =1+1.jpg as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
