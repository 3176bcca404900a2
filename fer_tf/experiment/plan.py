"""From what a user asked for to a data set and a full set of settings."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fer_tf.config import Config, Values, merge, read_toml
from fer_tf.config.toml import is_a_runs_config
from fer_tf.config.values import flat
from fer_tf.datasets import CATALOG, Dataset, Sample, canonical_name, is_own
from fer_tf.errors import UserError
from fer_tf.experiment.data import open_data
from fer_tf.experiment.inheritance import Inherited, may_retrain_everything, starting_point
from fer_tf.experiment.referenced import refuse_without_references
from fer_tf.inference.storage import Stored
from fer_tf.media import timing
from fer_tf.methods import FOR_CLIPS, FOR_PHOTOS
from fer_tf.methods.resolving import config_from, method_named, refuse_idle, resolve

FINE_TUNING_STEPS = 60  # At the least, counting the held-out samples too.
FOR_THE_WHOLE_NETWORK = re.compile(r"augment\.|train\.(?!retrain|temperature)")


@dataclass(frozen=True)
class Plan:
    config: Config
    dataset: Dataset
    inherited: Inherited = field(default_factory=Inherited)

    @property
    def samples(self) -> list[Sample]:
        """All that has to be preprocessed: the samples, then any neutral references that are used."""
        needed = self.config.uses_references or self.config.reference != "none"
        return [*self.dataset.samples, *(self.dataset.references if needed else ())]

    @property
    def inheritance(self) -> list[str]:
        """What a reader must know about the weights that the run builds on."""
        names = (f"starts from {self.config.init_from}", f"uses the generator of {self.config.reused_run}")
        return [
            f"The model {how}, and inherits the terms of its data: {'; '.join(s.terms for s in model.record.sources)}."
            for how, model in zip(names, self.inherited, strict=True)
            if model
        ]


def plan(dataset: str | Path | None = None, pipeline: str | Path | None = None, **settings: Any) -> Plan:
    """Index the data and settle every setting. Nothing is preprocessed yet.

    Each of these overrides the one before: the preset, the data set's defaults, what `init_from` brings, the
    pipeline file, and `settings`, which are nested as in that file: `plan("demo", train={"epochs": 5})`.
    """
    asked, own = requested(pipeline, {"dataset": dataset, **settings})
    data, cropped = open_data(asked["dataset"], asked.get("data_dir"), asked.get("columns", ""), asked.get("cropped"))
    timings = [timing(sample.media) for sample in data.samples]
    rates = [rate for rate, _ in filter(None, timings)]
    general = {
        "method": FOR_CLIPS if len(rates) > len(timings) / 2 else FOR_PHOTOS,
        "preset": "compact",
        "protocol": "official" if any(sample.split == "test" for sample in data.samples) else "holdout",
        "cropped": cropped,
        "guard": is_own(asked["dataset"]),
    }
    defaults = CATALOG[asked["dataset"]].defaults if asked["dataset"] in CATALOG else {}
    start, brought = starting_point(resolve(general, defaults, asked), merge(defaults, asked))
    config = resolve(general, defaults, brought, asked)
    keeps_network = start and _keeps_network(config, data, start)
    if keeps_network and (keys := [key for key in flat(own) if FOR_THE_WHOLE_NETWORK.match(key)]):
        if config.train.retrain != "auto":
            raise UserError(f"{keys[0]} has no effect with train.retrain={config.train.retrain}. Leave it out.")
        return plan(dataset, pipeline, **merge(settings, {"train": {"retrain": "everything"}}))
    if start and keeps_network:  # Then its preprocessing is all that is needed.
        general["method"] = start.record.config.method
        start, brought = starting_point(resolve(general, defaults, asked), merge(defaults, asked))
        config = resolve(general, defaults, brought, asked)
    if start and config.backbone != (theirs := start.record.config.backbone):
        raise UserError(f"{config.init_from} has another network. Add --set backbone={theirs}, or --init-from none.")
    if config.train.retrain != "everything" and not (start and start.record.classes and config.product == "model"):
        raise UserError("train.retrain has no effect without a classifier to start from. Leave it out.")
    if rates and not keeps_network:  # Repeating frames to reach a higher rate would make up stillness.
        fps = min(config.preprocess.fps, round(statistics.median_low(rates), 3))
        config = replace(config, preprocess=replace(config.preprocess, fps=fps))
    if "epochs" in brought.get("train", {}) and "epochs" not in asked.get("train", {}):
        config = _long_enough(config, [each[1] if each else 0 for each in timings])
    reused = Stored.load(config.reused_run, classifier=False) if config.reused_run else None
    config = method_named(config.method).adapt(config, data, bool(rates), reused.record.config if reused else None)
    refuse_idle(config, own)
    refuse_without_references(config.reference, data, config, data.classes)
    return Plan(config, data, Inherited(start, reused))


def requested(pipeline: str | Path | None, settings: Values) -> tuple[dict[str, Any], Values]:
    """All that was asked for, with a first check before any data is read; and the part of it that the user has set."""
    given = {key: str(v) if isinstance(v, Path) else v for key, v in settings.items() if v is not None}
    written = read_toml(Path(pipeline)) if pipeline else {}
    asked = own = merge(written, given)
    if is_a_runs_config(written):  # What an older run's file lacks is the default, not today's preset.
        stored = flat(asdict(config_from(written)))
        asked, own = merge(stored, asked), merge({k: v for k, v in flat(written).items() if k not in stored}, given)
    config_from(asked)
    return asked | {"dataset": canonical_name(asked["dataset"])}, own


def _keeps_network(config: Config, data: Dataset, start: Stored) -> bool:
    """Whether no more than the classifier of the starting model will be retrained."""
    if config.train.retrain != "auto":
        return config.train.retrain != "everything"
    validation = config.validation_share * sum(sample.split != "test" for sample in data.samples)
    return not may_retrain_everything(start, data.classes, validation)


def _long_enough(config: Config, seconds: Sequence[float]) -> Config:
    """The few epochs of fine-tuning would give a small set only a handful of steps."""
    windows = sum(max(length, 1) for length in seconds)
    epochs = math.ceil(FINE_TUNING_STEPS / max(windows / config.train.batch_size, 1))
    return replace(config, train=replace(config.train, epochs=max(config.train.epochs, epochs)))
