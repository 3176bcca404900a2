"""The figures of a run. A sample without a score stays in every denominator, as an error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from fer_tf.formats import Format
from fer_tf.reporting.cases import REFERENCED, Case, Predictions, answers_of
from fer_tf.reporting.groups import groups_of

METRICS_FORMAT = Format()
RESAMPLES = 2000
FEWEST_FOR_AN_INTERVAL = 5  # Of fewer subjects, even the worst to the best misses the truth too often.
SMALL_GROUP = 20  # Subjects, or samples where there are no ids.
CONFIDENCE_BINS = 15


def compute_metrics(predictions: Predictions) -> dict[str, Any]:
    classes, cases = list(predictions.classes), predictions.cases
    if not cases:
        return {"format": METRICS_FORMAT.version, "n": 0, "accuracy": None, "uar": None, "macro_f1": None}
    truth, answer, groups = predictions.truth, predictions.answers, _bootstrap_groups(cases)
    folds = np.array([case.fold for case in cases])

    def figures(among: np.ndarray) -> dict[str, Any]:
        true, given = truth[among], answer[among]
        table = precision_recall_fscore_support(true, given, labels=range(len(classes)), average=None, zero_division=0)
        return {
            "n": len(true),
            **_headline(true, given, groups[among], len(classes)),
            **_calibration(predictions.probabilities[among], true == given),
            "per_class": {
                name: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "n": int(count)}
                for name, precision, recall, f1, count in zip(classes, *table, strict=True)
            },
            # Rows are the truth. The extra last column counts samples without a score.
            "confusion": confusion_matrix(true, given, labels=range(len(classes) + 1))[:-1].tolist(),
            "small": len(set(groups[among])) < SMALL_GROUP,
        }

    per_group = {column: {k: figures(v) for k, v in each.items()} for column, each in groups_of(cases).items()}
    return {
        "format": METRICS_FORMAT.version,
        **figures(np.ones(len(cases), bool)),
        "interval_over": resampling_unit(cases),
        "majority": {"class": classes[np.bincount(truth).argmax()], "accuracy": np.bincount(truth).max() / len(truth)},
        "statuses": dict(Counter(case.status for case in cases)),
        "classes": classes,
        "per_fold": {fold: _accuracy(truth == answer, folds == fold) for fold in dict.fromkeys(folds.tolist())},
        "per_pose": _per_pose(cases, classes, truth, answer),
        "per_group": per_group,
        "per_sex": per_group.get("sex", {}),
        "variants": {
            name: _headline(truth, answers_of(scores), groups, len(classes))
            for name, scores in predictions.variants.items()
            if name != REFERENCED
        },
    } | ({"reference": _with_reference(predictions)} if REFERENCED in predictions.variants else {})


def _with_reference(predictions: Predictions) -> dict[str, Any]:
    """With and without, on the same samples: those that had one, and those without any score, as errors."""
    scores = predictions.variants[REFERENCED]
    if not np.isfinite(scores).any():
        return {"n": 0}
    kept = np.isfinite(scores[:, 0]) | np.isnan(predictions.probabilities[:, 0])
    plain = predictions.among(kept.tolist())
    referenced = replace(plain, probabilities=scores[kept])
    figures = {"with": headline_figures(referenced), "without": headline_figures(plain)}
    return {"n": len(plain.cases), **figures, "gain": differences(referenced, plain.probabilities)}


def headline_figures(predictions: Predictions) -> dict[str, Any]:
    groups = _bootstrap_groups(predictions.cases)
    return _headline(predictions.truth, predictions.answers, groups, len(predictions.classes))


def differences(predictions: Predictions, baseline: np.ndarray) -> dict[str, Any]:
    """The headline figures less those of other scores for the same cases. Each draw of people serves both."""
    groups, answers = _bootstrap_groups(predictions.cases), answers_of(baseline)
    return _headline(predictions.truth, predictions.answers, groups, len(predictions.classes), less=answers)


def resampling_unit(cases: Sequence[Case]) -> str:
    return "samples" if all(case.subject is None for case in cases) else "subjects"


def _calibration(probabilities: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """The expected calibration error of the scored samples, and the bins of confidence that it averages over."""
    confidence = probabilities.max(1)
    bins = np.minimum(np.floor(confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)  # NaN falls in none.
    table = [
        {"n": int(among.sum()), "confidence": float(confidence[among].mean()), "accuracy": float(right[among].mean())}
        for among in (bins == index for index in range(CONFIDENCE_BINS))
        if among.any()
    ]
    gaps = [abs(row["confidence"] - row["accuracy"]) for row in table]
    error = float(np.average(gaps, weights=[row["n"] for row in table])) if table else None
    return {"calibration_error": error, "reliability": table}


def _bootstrap_groups(cases: Sequence[Case]) -> np.ndarray:
    """One person's samples succeed and fail together, so people are resampled where they are known."""
    names = [f"subject {case.subject}" if case.subject else f"sample {case.source}" for case in cases]
    return np.unique(names, return_inverse=True)[1]


def _headline(
    truth: np.ndarray, answer: np.ndarray, groups: np.ndarray, classes: int, less: np.ndarray | None = None
) -> dict[str, Any]:
    """Accuracy, UAR and macro F1, `less` those of other answers, each with its 95% bootstrap interval or None."""
    groups = np.unique(groups, return_inverse=True)[1]
    tallies = np.stack([_tallies(truth, each, groups, classes) for each in (answer, less) if each is not None], 1)
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(tallies), counts / len(tallies), RESAMPLES)
    measured, resampled = (
        {name: both[..., 0] - both[..., 1:].sum(-1) for name, both in _figures(np.tensordot(weights, kinds, 1)).items()}
        for weights in (counts, draws)
    )
    intervals = {name: _interval(values, len(tallies)) for name, values in resampled.items()}
    return {name: float(value) for name, value in measured.items()} | {"intervals": intervals}


def _tallies(truth: np.ndarray, answer: np.ndarray, groups: np.ndarray, classes: int) -> np.ndarray:
    tallies = np.zeros((groups.max() + 1, 3, classes + 1), np.int32)
    for row, (column, amount) in enumerate([(truth, truth == answer), (truth, 1), (answer, 1)]):
        np.add.at(tallies[:, row], (groups, column), amount)
    return tallies[..., :classes]


def _interval(resampled: np.ndarray, groups: int) -> list[float] | None:
    """Percentiles, widened as Student's t is, because resampling few groups understates their spread."""
    if groups < FEWEST_FOR_AN_INTERVAL:
        return None
    tail = stats.norm.cdf(stats.t.ppf(0.025, groups - 1) * np.sqrt(groups / (groups - 1)))
    low, high = np.quantile(resampled, [tail, 1 - tail]).tolist()
    return None if np.isclose(low, high) else [low, high]  # Groups that all agree do not show how others could differ.


def _figures(tally: np.ndarray) -> dict[str, np.ndarray]:
    """From [..., 3, classes] counts of hits, true samples and answers. Classes without samples are left out."""
    hits, true, answered = np.moveaxis(tally, -2, 0)
    present = (true > 0).sum(-1)
    return {
        "accuracy": hits.sum(-1) / true.sum(-1),
        "uar": (hits / np.maximum(true, 1)).sum(-1) / present,
        "macro_f1": (2 * hits / np.maximum(true + answered, 1)).sum(-1) / present,
    }


def _per_pose(cases: Sequence[Case], classes: Sequence[str], truth: np.ndarray, answer: np.ndarray) -> dict:
    table = {}
    for pose in sorted({case.pose for case in cases if case.pose is not None}):
        posed = np.array([case.pose == pose for case in cases])
        by_class = {name: _accuracy(truth == answer, posed & (truth == index)) for index, name in enumerate(classes)}
        table[str(pose)] = {"per_class": by_class, "accuracy": _accuracy(truth == answer, posed)}
    return table


def _accuracy(right: np.ndarray, among: np.ndarray) -> float | None:
    return float(right[among].mean()) if among.any() else None
