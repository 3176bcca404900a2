"""The trained models that a run builds on, and the check that none of them has seen a test subject."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fer_tf.config import Config, Values, merge
from fer_tf.config.values import flat
from fer_tf.datasets import Dataset, is_own
from fer_tf.datasets.splits import Fold
from fer_tf.errors import UserError
from fer_tf.inference.record import Record, Source, seen_among
from fer_tf.inference.storage import Stored
from fer_tf.methods import FOR_PHOTOS
from fer_tf.methods.resolving import config_from, method_named
from fer_tf.nn.backbones import BACKBONES
from fer_tf.pipelines.items import Prepared
from fer_tf.training.transfer import shared_settings

CHOOSING = {"train": {"retrain": "auto"}, "validation_share": 0.2}
FEWEST_TO_JUDGE = 50  # Validation samples. On fewer, a network that has learned its data by heart wins by luck.


class Inherited(NamedTuple):
    start: Stored | None = None  # Gives the classifiers their first weights.
    reused: Stored | None = None  # Some of its weights are used as they are.

    @property
    def sources(self) -> list[Source]:
        every = [source for model in self if model for source in model.record.sources]
        return [source for index, source in enumerate(every) if source not in every[:index]]


def starting_point(config: Config, asked: Values) -> tuple[Stored | None, dict[str, Any]]:
    """The model to start from, if any, and the settings that come with it, which the user's own override."""
    suits_default = is_own(config.dataset) and config.face_networks and config.preset == "compact"
    name = asked.get("init_from", "default" if suits_default else "none")
    if name.lower() == "none":
        return None, {}
    start = _public_weights(name) or Stored.load(name)
    backbone = start.record.config.backbone
    if "init_from" not in asked and "backbone" in asked and config.backbone != backbone:
        return None, {}
    tuning = config.preset == "compact" and backbone in BACKBONES
    tuned = method_named(config.method).presets.get("fine-tuning", {}) if tuning else {}
    choosing = CHOOSING if _may_choose(start, config, asked) else {}
    return start, merge(tuned, choosing, shared_settings(start.as_start(), config), {"init_from": name})


def may_retrain_everything(start: Stored, classes: Sequence[str], validation: float) -> bool:
    """Where that many validation samples can judge the result, or where the starting model knows few of the classes."""
    return validation >= FEWEST_TO_JUDGE or 2 * len(set(classes) & set(start.record.classes)) < len(classes)


def _may_choose(start: Stored, config: Config, asked: Values) -> bool:
    """Retraining less keeps the starting model's network and input, so it is not for a user who has named others."""
    names_another = {"preprocess", "sampling", "backbone", config.backbone, *config.network_keys} & asked.keys() or (
        "method" in asked and config.method != start.record.config.method
    )
    classifies = start.record.classes and config.product == "model" and config.preset == "compact"
    return bool(classifies and not names_another and flat(asked).get("train.retrain", "auto") == "auto")


def without_leaks(inherited: Inherited, items: Sequence[Prepared], folds: Sequence[Fold], data: Dataset) -> list[Fold]:
    """Seen test samples are left out, or refused if they are many or a generator's.

    Seen validation samples cannot judge an heir, so they join the training side.
    """
    tested, seen = {sample for fold in folds for sample in fold.test}, set()
    for model, what, bearable, remedy in (
        (inherited.start, "model to start from", 0.5, "Use --init-from none, or --protocol all"),
        (inherited.reused, "generator", 0, "Leave out --generator to train one in each fold"),
    ):
        own = {item.sample for item in seen_among(items, data, model.record.sources if model else [])}
        seen |= own
        if any(len(own.intersection(fold.test)) > bearable * len(fold.test) for fold in folds):
            leaked = own & tested
            raise UserError(
                f"The {what} has seen {len(leaked):,} of the test samples, or their subjects, so the figures would "
                f"be too good. {remedy}, or use one from other people. If these are other people, give them other "
                "subject ids."
            )
    return [
        replace(
            fold,
            train=[*fold.train, *(sample for sample in fold.validation if sample in seen)],
            validation=[sample for sample in fold.validation if sample not in seen],
            test=[sample for sample in fold.test if sample not in seen],
            seen=[sample for sample in fold.test if sample in seen],
        )
        for fold in folds
    ]


def _public_weights(name: str) -> Stored | None:
    """A backbone's first weights, as a model for photos that has no classes."""
    for key, backbone in BACKBONES.items():
        if backbone.pretrained and re.fullmatch(backbone.pretrained, name):
            weights, data, terms = backbone.first_weights(name)
            config = config_from({"dataset": data, "method": FOR_PHOTOS, "backbone": key, "preprocess.lighting": False})
            named = {config.face_networks[0] + layer: value for layer, value in weights.items()}
            return Stored(Record([], config, [Source(data, terms, [])]), named)
    return None
