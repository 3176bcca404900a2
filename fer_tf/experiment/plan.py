"""From what a user asked for to a data set and a full set of settings."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fer_tf.config import Config, check_values, merge, read_toml, resolve
from fer_tf.config.idle import is_complete, refuse_idle
from fer_tf.datasets import CATALOG, Dataset, Sample, canonical_name, open_dataset
from fer_tf.errors import UserError
from fer_tf.experiment.generator import with_generator
from fer_tf.experiment.inheritance import starting_point
from fer_tf.media import timing
from fer_tf.training.methods import Inherited

FINE_TUNING_STEPS = 60  # At the least, counting the held-out samples too.


@dataclass(frozen=True)
class Plan:
    config: Config
    dataset: Dataset
    inherited: Inherited = field(default_factory=Inherited)

    @property
    def samples(self) -> list[Sample]:
        """All that has to be preprocessed: the samples, then any neutral references that the method uses."""
        return [*self.dataset.samples, *(self.dataset.references if self.config.method == "four-channel" else ())]

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys([self.dataset.terms, *(source.terms for source in self.inherited.sources)]))

    @property
    def inheritance(self) -> list[str]:
        """What a reader must know about the weights that the run builds on."""
        names = (f"starts from {self.config.init_from}", f"uses the generator of {self.config.generator}")
        return [
            f"The model {how}, and inherits the terms of its data: "
            + "; ".join(source.terms for source in model.record.sources)
            + "."
            for how, model in zip(names, self.inherited, strict=True)
            if model
        ]


def plan(dataset: str | Path | None = None, pipeline: str | Path | None = None, **settings: Any) -> Plan:
    """Index the data and settle every setting. Nothing is decoded yet.

    Each of these overrides the one before: the preset, the data set's defaults, what `init_from` brings, the
    pipeline file, and `settings`, which are nested as in that file: `plan("demo", train={"epochs": 5})`.
    """
    asked = requested(dataset, pipeline, settings)
    data = open_dataset(asked["dataset"], asked.get("data_dir"))
    timings = [timing(sample.media) for sample in data.samples]
    rates = [rate for rate, _ in filter(None, timings)]
    general = {
        "method": "two-stream" if len(rates) > len(timings) / 2 else "static",
        "preset": "compact",
        "protocol": "official" if any(sample.split == "test" for sample in data.samples) else "holdout",
    }
    defaults = CATALOG[asked["dataset"]].defaults if asked["dataset"] in CATALOG else {}
    start, brought = starting_point(resolve(general, defaults, asked), asked)
    config = resolve(general, defaults, brought, asked)
    if start and config.backbone != start.record.config.backbone:
        theirs = start.record.config.backbone
        raise UserError(f"{config.init_from} has another network. Add --set backbone={theirs}, or --init-from none.")
    if rates:  # Repeating frames to reach a higher rate would make up stillness.
        fps = min(config.preprocess.fps, round(statistics.median_low(rates), 3))
        config = replace(config, preprocess=replace(config.preprocess, fps=fps))
    elif config.method == "two-stream":
        config = replace(config, augment=replace(config.augment, still_share=1.0))
    if "train" in brought and "epochs" not in asked.get("train", {}):
        config = _long_enough(config, [each[1] if each else 0 for each in timings])
    config, generator = with_generator(config, data)
    written = read_toml(Path(pipeline)) if pipeline else {}
    refuse_idle(config, merge({} if is_complete(written) else written, settings))
    return Plan(config, data, Inherited(start, generator))


def requested(dataset: str | Path | None, pipeline: str | Path | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The user's own settings, checked before any data is read."""
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in {"dataset": dataset, **settings}.items()
    }
    asked = merge(read_toml(Path(pipeline)) if pipeline else {}, {k: v for k, v in given.items() if v is not None})
    check_values(asked)
    return asked | {"dataset": canonical_name(asked["dataset"])}


def _long_enough(config: Config, seconds: Sequence[float]) -> Config:
    """The few epochs of fine-tuning would give a small set only a handful of steps."""
    windows = sum(max(length * config.sampling.train_windows_per_second, 1) for length in seconds)
    epochs = math.ceil(FINE_TUNING_STEPS / max(windows / config.train.batch_size, 1))
    return replace(config, train=replace(config.train, epochs=max(config.train.epochs, epochs)))
