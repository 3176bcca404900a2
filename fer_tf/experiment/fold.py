"""One fold: train on one side, score the other, and keep the result."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import keras

from fer_tf.config import Config
from fer_tf.errors import DamagedFile
from fer_tf.experiment.calibrating import calibrated
from fer_tf.experiment.inheritance import Inherited
from fer_tf.experiment.origin import Origin
from fer_tf.experiment.outcome import FoldOutcome, score_fold
from fer_tf.experiment.plan import Plan
from fer_tf.experiment.tuning import choose, trains_everything
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import Record, Source
from fer_tf.inference.storage import Stored
from fer_tf.methods.protocol import Fitted
from fer_tf.methods.resolving import method_named
from fer_tf.training.split import FoldData, TrainingSide
from fer_tf.workers import cluster

log = logging.getLogger(__name__)


def run_fold(
    plan: Plan,
    name: str,
    split: FoldData,
    run: Path,
    last: bool,
    earlier: Sequence[FoldOutcome],
    origin: Origin | None = None,
) -> FoldOutcome:
    """The last fold's model is the run's. A finished fold keeps its outcome, and its checkpoints go."""
    config, side, folder = plan.config, split.training, run / "folds" / name
    finished = _finished(folder, run / config.product if last else None)
    cluster().meet()  # All have looked before the chief moves on.
    if finished:
        return finished

    counts = map(len, (side.train, side.validation, split.test))
    log.info("Fold %s: %d training, %d validation and %d test samples.", name, *counts)
    trains = trains_everything(config, side, origin)
    fitted = train_model(side, config, folder, plan.inherited) if trains else Fitted({}, {})
    if not cluster().is_chief:
        return FoldOutcome()
    stored, outcome = Stored(_record(plan, side), fitted.weights), FoldOutcome()
    choice = None
    if origin and config.train.retrain != "everything":
        choice = choose(stored if trains else None, stored.record, side, origin)
    if origin and choice and choice.retrained != "everything":
        neutrals = split.test_neutrals._replace(references=origin.view(split.test_neutrals.references))
        stored = choice.stored
        outcome = score_fold(TrainedModel(stored), origin.view(split.test), config.reference, neutrals)
    elif config.product == "model":
        # Another fold's temperature was fitted on people who may be this one's test subjects.
        stored = stored._replace(record=calibrated(TrainedModel(stored), side, () if split.test else earlier))
        outcome = score_fold(TrainedModel(stored), split.test, config.reference, split.test_neutrals)
    if last:
        stored.save(run / config.product)
    outcome.facts |= {"histories": fitted.histories, "temperature": stored.record.temperature}
    outcome.facts["corrections"] = astuple(stored.record.corrections)
    outcome.facts |= {"retrained": choice.retrained, "chosen_on": choice.accuracies} if choice else {}
    if outcome.of_the_method:
        outcome.add(fitted.evidence, method_named(config.method).examine(fitted.weights, split, config))
    outcome.save(folder / "outcome.npz")
    for checkpoint in folder.glob("*/checkpoint.npz"):
        checkpoint.unlink()
    return outcome


def train_model(side: TrainingSide, config: Config, folder: Path, inherited: Inherited) -> Fitted:
    keras.backend.clear_session()
    start, reused = inherited.start and inherited.start.as_start(), inherited.reused.weights if inherited.reused else {}
    return method_named(config.method).train(side, config, folder, start, reused)


def _finished(folder: Path, product: Path | None) -> FoldOutcome | None:
    if not (folder / "outcome.npz").exists() or (product and not (product / "record.json").exists()):
        return None
    try:
        if product:
            Stored.load(product, classifier=False)
        return FoldOutcome.load(folder / "outcome.npz")
    except DamagedFile as error:
        log.warning("Training fold %s again: %s", folder.name, error)
        return None


def _record(plan: Plan, side: TrainingSide) -> Record:
    own = Source.of(plan.dataset, [*side.train, *side.validation, *side.neutrals.references])
    config = replace(plan.config.without_paths(), dataset=plan.dataset.name, init_from=Path(plan.config.init_from).name)
    return Record(list(side.classes), config, [own, *plan.inherited.sources])
