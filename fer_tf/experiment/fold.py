"""One fold: part its samples, train on one side, score the other, and keep the result."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import keras

from fer_tf.datasets import Dataset
from fer_tf.datasets.splits import Fold
from fer_tf.errors import DamagedFile, UserError
from fer_tf.experiment.generator import neutrals_for
from fer_tf.experiment.interclass import judge_generator
from fer_tf.experiment.outcome import FoldOutcome, score_fold
from fer_tf.experiment.plan import Plan
from fer_tf.pipelines.pairs import Neutrals
from fer_tf.pipelines.prepare import Prepared, usable
from fer_tf.recognizer.record import Record, Source
from fer_tf.recognizer.scoring import clip_scorer
from fer_tf.recognizer.storage import Stored
from fer_tf.recognizer.trained import TrainedModel
from fer_tf.training.calibration import fit_temperature
from fer_tf.training.classifier import TrainingSide
from fer_tf.training.methods import train_model
from fer_tf.training.workers import cluster

log = logging.getLogger(__name__)


class Sides(NamedTuple):
    training: TrainingSide
    test: list[Prepared]
    test_neutrals: Neutrals  # Only to measure the generator against; no score uses them.
    twins: list[Prepared]  # Kept from training, because a held-out sample has the same content.


def part(fold: Fold, items: Sequence[Prepared], references: Sequence[Prepared], dataset: Dataset) -> Sides:
    item_of = {item.sample: item for item in items}
    train, validation, test = ([item_of[s] for s in side] for side in (fold.train, fold.validation, fold.test))
    train, twins = _without_twins(usable(train), [*validation, *test])
    validation, more_twins = _without_twins(usable(validation), test)
    if not train:
        raise UserError(f"Fold {fold.name} has no usable training sample. Add data, or use --protocol all.")
    side = TrainingSide(train, validation, dataset.classes, neutrals_for([*train, *validation], references, dataset))
    return Sides(side, test, neutrals_for(test, references, dataset), twins + more_twins)


def run_fold(plan: Plan, name: str, sides: Sides, run: Path, last: bool, earlier: Sequence[FoldOutcome]) -> FoldOutcome:
    """The last fold's model is the run's. A finished fold keeps its outcome, and its checkpoints go."""
    config, side, folder = plan.config, sides.training, run / "folds" / name
    product = "generator" if config.gan.only else "model"
    finished = _finished(folder, run / product if last else None)
    cluster().meet()  # All have looked before the chief moves on.
    if finished:
        return finished

    counts = map(len, (side.train, side.validation, sides.test))
    log.info("Fold %s: %d training, %d validation and %d test samples.", name, *counts)
    keras.backend.clear_session()
    fitted = train_model(side, config, folder, plan.inherited)
    if not cluster().is_chief:
        return FoldOutcome()
    stored = Stored(_record(plan, side), fitted.weights)
    model = None if config.gan.only else TrainedModel(stored)
    if model:
        # Another fold's temperature was fitted on people who may be this one's test subjects.
        model.record = replace(model.record, temperature=_temperature(model, side, () if sides.test else earlier))
        stored = stored._replace(record=model.record)
    if last:
        stored.save(run / product)

    outcome = score_fold(model, sides.test) if model else FoldOutcome()
    outcome.facts |= {"histories": fitted.histories, "temperature": stored.record.temperature}
    if "fusion/shares" in fitted.weights:
        outcome.facts["fusion"] = [round(share, 1) for share in fitted.weights["fusion/shares"].tolist()]
    if fitted.fusion_scores is not None:
        outcome.examples["fusion_scores"] = fitted.fusion_scores
    if config.method == "four-channel" and plan.dataset.one_setting:
        facts, arrays = judge_generator(fitted.weights, side, sides.test, sides.test_neutrals, config)
        outcome.facts |= facts
        outcome.examples |= arrays
    outcome.save(folder / "outcome.npz")
    for checkpoint in folder.glob("*/checkpoint.npz"):
        checkpoint.unlink()
    return outcome


def _finished(folder: Path, product: Path | None) -> FoldOutcome | None:
    if not (folder / "outcome.npz").exists() or (product and not (product / "record.json").exists()):
        return None
    try:
        if product:
            Stored.load(product)
        return FoldOutcome.load(folder / "outcome.npz")
    except DamagedFile as error:
        log.warning("Training fold %s again: %s", folder.name, error)
        return None


def _without_twins(items: Sequence[Prepared], held_out: Sequence[Prepared]) -> tuple[list[Prepared], list[Prepared]]:
    digests = {item.digest for item in held_out}
    return [item for item in items if item.digest not in digests], [item for item in items if item.digest in digests]


def _temperature(model: TrainedModel, side: TrainingSide, earlier: Sequence[FoldOutcome]) -> float:
    """A last fit without validation samples takes the median of the folds' temperatures."""
    if not side.validation:
        return statistics.median([outcome.facts["temperature"] for outcome in earlier] or [1.0])
    scores = clip_scorer(model.network, model.record.config, side.classes)(side.validation).clips["probabilities"]
    return fit_temperature(scores, side.validation_truth)


def _record(plan: Plan, side: TrainingSide) -> Record:
    own = Source.of(plan.dataset, [*side.train, *side.validation, *side.neutrals.references])
    start = Path(plan.config.init_from).name  # A record names no path.
    portable = replace(plan.config, dataset=plan.dataset.name, data_dir="", generator="", init_from=start)
    return Record(list(side.classes), portable, [own, *plan.inherited.sources])
