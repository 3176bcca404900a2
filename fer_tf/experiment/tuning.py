"""How much of the starting model a fold retrains: everything, its classifier, or nothing. No test sample has a say."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fer_tf.config import Config
from fer_tf.errors import UserError
from fer_tf.experiment.inheritance import may_retrain_everything
from fer_tf.experiment.origin import Origin
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import Record
from fer_tf.inference.storage import Stored
from fer_tf.nn.scoring import clip_scorer
from fer_tf.plotting.pictures import Table
from fer_tf.training.calibration import fit_temperature
from fer_tf.training.refit import can_refit, refit, with_classes
from fer_tf.training.split import TrainingSide

RETRAINED = {
    "nothing": "Nothing was retrained, so the model is {} with these classes",
    "classifier": "Only the classifier of {} was retrained",
    "everything": "The whole network was trained, starting from {}",
}

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    retrained: str
    stored: Stored
    accuracies: Mapping[str, Any]  # What it was chosen on.


def trains_everything(config: Config, side: TrainingSide, origin: Origin | None) -> bool:
    if config.train.retrain != "auto" or not origin:
        return config.train.retrain == "everything"
    worth_it = may_retrain_everything(origin.stored, side.classes, len(side.validation))
    return worth_it or not can_refit(TrainedModel(origin.stored).network)


def choose(whole: Stored | None, record: Record, side: TrainingSide, origin: Origin) -> Choice:
    """More is retrained only for a gain over the starting model that luck would hardly give.

    `whole` is the network that was trained throughout, if any, and `record` the one that it has or would have.
    """
    asked, items = record.config.train.retrain, [*side.train, *side.validation]
    truth = np.array([side.classes.index(item.sample.label) for item in items])
    known = np.isin(side.classes, origin.stored.record.classes)
    models, hits = {"nothing": _heir(origin, record, learning=False)}, {}
    learner = TrainedModel(_heir(origin, record, learning=True))
    if asked == "classifier" and not can_refit(learner.network):
        raise UserError(f"{record.config.init_from} has classifiers on several streams. Use --set train.retrain=auto.")
    if asked != "nothing" and can_refit(learner.network):
        fitted = refit(learner.network, learner.weights, origin.view(items), side.classes, learner.record.config)
        temperature = record.config.train.temperature or fit_temperature(fitted.held_out, truth)
        models["classifier"] = Stored(replace(learner.record, temperature=temperature), fitted.weights)
        hits["classifier"], before = fitted.held_out.argmax(1) == truth, fitted.before * known
    elif asked == "auto":
        before = origin.scores(items, side.classes)
    if asked != "auto":
        return Choice(asked, models[asked], {})

    def clearly_better(right: np.ndarray, than: np.ndarray) -> bool:
        """By two standard errors. But a model that can never answer some class is worth no margin."""
        gain = right.sum() - than.sum()
        return gain > 2 * np.sqrt(np.sum(right != than)) if known.all() else gain >= 0

    hits = {"nothing": (before.argmax(1) == truth) & known[truth], **hits}
    best = "classifier" if "classifier" in hits and clearly_better(hits["classifier"], hits["nothing"]) else "nothing"
    accuracies = {f"all {len(items):,}, cross-validated": _means(hits)}
    if whole and side.validation:
        hits = {name: right[len(side.train) :] for name, right in hits.items()}
        scores = clip_scorer(TrainedModel(whole).network, record.config, side.classes)(side.validation)
        right = hits["everything"] = scores.clips["probabilities"].argmax(1) == side.validation_truth
        if right.sum() > hits[best].sum() and clearly_better(right, hits["nothing"]):
            best, models["everything"] = "everything", whole
        accuracies[f"the {len(right):,} for validation"] = _means(hits)
    for samples, row in accuracies.items():
        log.info("Retraining, on %s: %s.", samples, ", ".join(f"{name} {share:.1%}" for name, share in row.items()))
    return Choice(best, models[best], accuracies)


def describe_choices(facts: Mapping[str, Mapping[str, Any]], start: str) -> tuple[list[str], list[Table]]:
    """For the report, from each fold's facts. The last fold's model is the run's."""
    if "retrained" not in (last := list(facts.values())[-1]):
        return [], []
    rows = {
        f"fold {fold}, on {samples}": [
            f"{100 * row[name]:.1f}{' (chosen)' * (name == each['retrained'])}" if name in row else "not tried"
            for name in RETRAINED
        ]
        for fold, each in facts.items()
        for samples, row in each["chosen_on"].items()
    }
    note = RETRAINED[last["retrained"]].format(start)
    if not rows:
        return [f"{note}."], []
    note += ". That was chosen without the test samples."
    if len(last["chosen_on"]) < 2:
        note += " Too few samples were left to judge the whole network; --set train.retrain=everything trains it."
    caption = "Accuracy on samples of the training side that each candidate was not fitted on."
    return [note], [Table("How much to retrain, %", caption, ["samples", *RETRAINED], rows)]


def _heir(origin: Origin, record: Record, learning: bool) -> Stored:
    """The starting model, with the run's classes and sources."""
    start, weights = origin.stored
    config = replace(start.config, dataset=record.config.dataset, init_from=record.config.init_from)
    temperature = record.config.train.temperature or start.temperature
    heir = replace(record, config=config, temperature=temperature, corrections=start.corrections)
    heir = replace(heir, measured_temperature=start.measured_temperature)
    return Stored(heir, with_classes(weights, start.classes, record.classes, learning))


def _means(hits: Mapping[str, np.ndarray]) -> dict[str, float]:
    return {name: float(right.mean()) for name, right in hits.items()}
