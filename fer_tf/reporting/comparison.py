"""Runs side by side, with each one's difference from the first on the same test samples."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fer_tf.errors import UserError
from fer_tf.reporting.cases import Predictions, as_text
from fer_tf.reporting.metrics import METRICS_FORMAT, differences, headline_figures, resampling_unit

FIGURES = {"accuracy": "accuracy", "uar": "UAR", "macro_f1": "macro F1"}
Figures = Mapping[str, Any]  # Each of FIGURES, and "intervals".


@dataclass(frozen=True)
class Comparison:
    figures: Mapping[str, Figures]  # By run.
    changes: Mapping[str, Figures]  # Of each later run from the first.
    samples: int
    unit: str  # What the intervals resample.

    @property
    def caption(self) -> str:
        return (
            f"On {self.samples:,} test samples. Changes are from the first run, paired by sample. In brackets, 95% "
            f"bootstrap intervals over {self.unit}; there is none for fewer than five, or where all score alike. "
            "They leave out the variation between seeds."
        )

    def to_text(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            [*("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows), "", self.caption]
        )

    def to_markdown(self) -> str:
        header, *rows = self._cells()
        rows = [[re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", name), *rest] for name, *rest in rows]
        lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        return "\n".join([*lines, "", self.caption])

    def to_csv(self) -> str:
        """As fractions, with each end of an interval in a column of its own."""
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        titles = (f"{key}{kind}{end}" for key in FIGURES for kind in ("", "_change") for end in ("", "_low", "_high"))
        writer.writerow(["run", "n", *titles])
        for name, figures in self.figures.items():
            numbers = (n for key in FIGURES for each in (figures, self.changes.get(name)) for n in _numbers(each, key))
            writer.writerow([as_text(name), self.samples, *("" if n is None else f"{n:.6f}" for n in numbers)])
        return text.getvalue().removesuffix("\n")

    def _cells(self) -> list[list[str]]:
        rows = [
            ["run", "accuracy, %", "change, points", *(t for name in ("UAR", "macro F1") for t in (name, "change"))]
        ]
        for name, figures in self.figures.items():
            own = [in_points(figures, "accuracy"), *(f"{100 * figures[key]:.1f}" for key in ("uar", "macro_f1"))]
            changes = [in_points(self.changes[name], key, "+") if name in self.changes else "" for key in FIGURES]
            rows.append([" ".join(name.split()), *(cell for pair in zip(own, changes, strict=True) for cell in pair)])
        return rows

    __str__, _repr_markdown_ = to_text, to_markdown


def compare(*runs: str | Path) -> Comparison:
    """From the folders of `train` or `evaluate`. Runs with different test samples are refused."""
    if len(runs) < 2 or len({Path(run).resolve() for run in runs}) < len(runs):
        raise UserError("Give two runs or more, each once.")
    read = {str(run): _read(Path(run).expanduser()) for run in runs}
    comparison = compare_predictions({name: predictions for name, (predictions, _) in read.items()})
    contents = {content: name for name, (_, content) in read.items() if content}
    if len(contents) > 1:
        first, second, *_ = contents.values()
        raise UserError(f"The test samples of {first} and {second} have the same names, but are other files.")
    return comparison


def compare_predictions(runs: Mapping[str, Predictions]) -> Comparison:
    (leader, first), *_ = runs.items()
    classes = sorted({name for each in runs.values() for name in each.classes})
    base = first.with_classes(classes)
    aligned = {name: _aligned(name, each.with_classes(classes), leader, base) for name, each in runs.items()}
    changes = {name: differences(each, base.probabilities) for name, each in aligned.items() if name != leader}
    figures = {name: headline_figures(each) for name, each in aligned.items()}
    return Comparison(figures, changes, len(base.cases), resampling_unit(base.cases))


def in_points(figures: Figures, key: str, sign: str = "") -> str:
    value, low, high = (None if number is None else f"{100 * number:{sign}.1f}" for number in _numbers(figures, key))
    return f"{value} ({low} to {high})" if low else str(value)


def _numbers(figures: Figures | None, key: str) -> Sequence[float | None]:
    return (figures[key], *(figures["intervals"][key] or (None, None))) if figures else (None, None, None)


def _aligned(name: str, run: Predictions, leader: str, base: Predictions) -> Predictions:
    """In the order of the base, and with its subjects."""
    places = {(case.source, case.truth): index for index, case in enumerate(run.cases)}
    wanted = [(case.source, case.truth) for case in base.cases]
    if odd := places.keys() ^ set(wanted):
        source, truth = min(odd)
        raise UserError(
            f"{leader} and {name} have different test samples or labels: {len(odd):,} are in one alone, such as "
            f"{source} ({truth}). Use the same data, --protocol and split_seed, or evaluate both on one set."
        )
    return replace(base, probabilities=run.probabilities[[places[key] for key in wanted]])


def _read(folder: Path) -> tuple[Predictions, str | None]:
    """With the digest of the test samples, which release 0.1 did not store."""
    if not all((folder / name).is_file() for name in ("predictions.csv", "metrics.json")):
        raise UserError(f"{folder} has no results. Give the folder of a finished `train` or `evaluate`.")
    try:
        metrics = METRICS_FORMAT.opened(json.loads((folder / "metrics.json").read_bytes()), folder / "metrics.json")
        predictions = Predictions.from_csv((folder / "predictions.csv").read_bytes().decode("utf-8-sig"))
        if len(predictions.cases) != metrics["n"]:
            raise ValueError(f"{len(predictions.cases):,} rows for {metrics['n']:,} samples")
    except (ValueError, KeyError, AttributeError, csv.Error) as error:
        raise UserError(f"The results in {folder} were changed ({error}). Run its command again.") from error
    if not predictions.cases:
        raise UserError(f"{folder} has no test samples. Score it with `evaluate`, and compare those results.")
    return predictions, metrics.get("test_digest")
