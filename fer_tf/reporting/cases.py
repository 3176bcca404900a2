"""The test samples of a run with their scores, and `predictions.csv`."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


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
    variants: Mapping[str, np.ndarray]  # Other ways to score the same cases, such as without motion.

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["source", "subject", "fold", "truth", "status", "label", *score_columns(self.classes)])
        for case, scores in zip(self.cases, self.probabilities, strict=True):
            scored = case.status == "ok"
            label = self.classes[scores.argmax()] if scored else ""
            words = map(as_text, (case.source, case.subject or "", case.fold, case.truth, case.status, label))
            writer.writerow([*words, *(f"{score:.6f}" if scored else "" for score in scores)])
        return text.getvalue()


def score_columns(classes: Sequence[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell such as =1+1.jpg as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
