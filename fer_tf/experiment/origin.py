"""The model that a run starts from, as a rival: what it scores untouched, on samples prepared in its own way."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fer_tf.datasets.splits import Fold
from fer_tf.experiment.plan import Plan
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.storage import Stored
from fer_tf.nn.scoring import clip_scorer
from fer_tf.pipelines.items import Prepared, look_up, usable
from fer_tf.pipelines.prepare import preprocess
from fer_tf.reporting.cases import Predictions
from fer_tf.reporting.metrics import differences
from fer_tf.workers import cluster

VARIANT = "starting_model"

log = logging.getLogger(__name__)


class Origin(NamedTuple):
    stored: Stored
    counterparts: Mapping[Prepared, Prepared]  # From the run's items.

    def view(self, items: Sequence[Prepared]) -> list[Prepared]:
        return [self.counterparts[item] for item in items]

    def scores(self, items: Sequence[Prepared], classes: Sequence[str]) -> np.ndarray:
        """Its choice among those classes, with 0 for any that it does not know. NaN where it has no answer."""
        record, own = self.stored.record, self.view(items)
        scores = np.full((len(items), len(classes)), np.nan, np.float32)
        if usable(own) and set(classes) & set(record.classes):
            score = clip_scorer(TrainedModel(self.stored).network, record.config, record.classes)
            choice = np.equal.outer(record.classes, classes)
            scores[[item.status == "ok" for item in own]] = score(usable(own)).clips["probabilities"] @ choice
        return scores


def prepare_origin(plan: Plan, items: Sequence[Prepared], folds: Sequence[Fold]) -> Origin | None:
    """None for a start without classes, such as ImageNet's weights."""
    start, may_be_kept = plan.inherited.start, plan.config.train.retrain != "everything"
    if not (start and start.record.classes and plan.config.product == "model"):
        return None
    tested, settings = {sample for fold in folds for sample in fold.test}, start.record.config.preprocess
    needed = [item for item in usable(items) if may_be_kept or item.sample in tested]
    if settings == plan.config.preprocess or not needed:
        return Origin(start, {item: item for item in items})
    log.info("%s prepares faces in its own way, and is scored too.", plan.config.init_from)
    preprocess(own := look_up([item.sample for item in needed], settings), settings, cluster())
    for item, counterpart in zip(needed, own, strict=True):
        counterpart.content = item.content
        if may_be_kept and counterpart.status != "ok":  # Each model that may be chosen must answer for all.
            item.outcome = counterpart.outcome
    return Origin(start, {item: item for item in items} | dict(zip(needed, own, strict=True)))


def beside_origin(
    predictions: Predictions, origin: Origin | None, tested: Sequence[Prepared], name: str
) -> tuple[Predictions, dict[str, Any]]:
    """With the starting model's scores as a variant; and the gain over them, for metrics.json."""
    classes = predictions.classes
    if not (origin and tested and set(classes) & set(origin.stored.record.classes)):
        return predictions, {}
    scores = origin.scores(tested, classes)
    unknown = [each for each in classes if each not in origin.stored.record.classes]
    facts = {"name": name, "gain": differences(predictions, scores), "unknown_classes": unknown}
    if unknown and any(known := [case.truth not in unknown for case in predictions.cases]):
        facts["gain_on_known"] = differences(predictions.among(known), scores[known])
    return replace(predictions, variants={VARIANT: scores, **predictions.variants}), {"start": facts}
