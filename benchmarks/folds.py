"""Cross-validation that keeps each fold's model, to put it to further tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fer_tf import experiment
from fer_tf.datasets.splits import make_folds
from fer_tf.experiment.fold import run_fold
from fer_tf.experiment.outcome import FoldOutcome, pool_folds
from fer_tf.experiment.resuming import claim, data_fingerprint
from fer_tf.pipelines.items import Prepared
from fer_tf.reporting.cases import Predictions
from fer_tf.training.split import split_fold


class Trained(NamedTuple):
    folder: Path
    test: Sequence[Prepared]
    outcome: FoldOutcome


def cross_validate(plan: experiment.Plan, out: Path) -> tuple[Predictions, dict[str, Trained]]:
    """As `train`, without the last fit on everything. Finished folds are not trained again."""
    items, folds = experiment.prepare(plan), {}
    for fold in filter(lambda fold: fold.test, make_folds(plan.dataset.samples, plan.config)):
        split = split_fold(fold, items, [], plan.dataset)
        with claim(out / fold.name, out, plan.config, data_fingerprint(items, [fold], [])) as folder:
            folds[fold.name] = Trained(folder, split.test, run_fold(plan, fold.name, split, folder, True, ()))
    tests, outcomes = ({name: getattr(fold, part) for name, fold in folds.items()} for part in ("test", "outcome"))
    return pool_folds(tests, outcomes, plan.dataset.classes), folds
