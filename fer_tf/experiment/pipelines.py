"""A run's folds as tf.data sets, to train a network of one's own on the same preprocessing and splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from fer_tf.config import Config
from fer_tf.datasets import Sample
from fer_tf.experiment.guard import guarded_folds
from fer_tf.experiment.plan import Plan
from fer_tf.experiment.run import prepare
from fer_tf.nn.embedding import with_embedding
from fer_tf.nn.scoring import run_model
from fer_tf.pipelines.batches import scoring_batches, targets_of, training_batches
from fer_tf.pipelines.items import Prepared, usable
from fer_tf.training.split import split_fold
from fer_tf.vision.windows import Windows

Pair = tuple[dict[str, tf.Tensor], tf.Tensor]


@dataclass(frozen=True)
class Side:
    """The usable samples of one side of a fold."""

    items: Sequence[Prepared]
    classes: Sequence[str]
    config: Config

    @property
    def samples(self) -> list[Sample]:
        return [item.sample for item in self.items]

    @property
    def labels(self) -> np.ndarray:
        """Each sample's index among the classes."""
        return np.array([self.classes.index(sample.label) for sample in self.samples], int)

    @property
    def steps_per_epoch(self) -> int:
        return training_batches(self.items, self.classes, self.config).steps_per_epoch

    def augmented(self) -> tf.data.Dataset:
        """Shuffled and augmented batches of (inputs, targets), epoch after epoch without end, as `train` gets them."""
        return training_batches(self.items, self.classes, self.config).from_epoch(0).map(self._pair)

    def plain(self) -> tf.data.Dataset:
        """Each sample's scoring windows, once and in order, as batches of (inputs, targets)."""
        targets = tf.constant(targets_of(self.items, self.classes))
        return scoring_batches(self.items, self.config, lambda index, _: {"target": targets[index]}).map(self._pair)

    def per_sample(self, values: np.ndarray) -> np.ndarray:
        """From a row for each window of `plain`, such as scores or embeddings, to each sample's mean."""
        owners = tf.concat([batch["owner"] for batch in scoring_batches(self.items, self.config)], 0)
        return tf.math.segment_mean(values, owners).numpy()

    def embeddings(self, network: keras.Model) -> np.ndarray:
        """Each sample's mean input to the classifier of one of our networks, which must take faces of this size."""
        model = with_embedding(network)
        embed = tf.function(lambda inputs: run_model(model, inputs)["embedding"], reduce_retracing=True)
        return self.per_sample(np.concatenate([embed(inputs) for inputs, _ in self.plain()]))

    def _pair(self, windows: Windows) -> Pair:
        names = ("face", "motion") if self.config.reads_motion else ("face",)
        return {name: tf.cast(windows[name], tf.float32) for name in names}, windows["target"]


@dataclass(frozen=True)
class Sides:
    name: str
    classes: Sequence[str]
    train: Side
    validation: Side
    test: Side


def prepared_folds(plan: Plan) -> list[Sides]:
    """Fill the cache, and give the folds that `train` would use for this plan."""
    items, classes, found = prepare(plan)[: len(plan.dataset.samples)], plan.dataset.classes, []
    for fold in guarded_folds(plan, items)[0]:
        split = split_fold(fold, items, [], plan.dataset)
        sides = (split.training.train, split.training.validation, usable(split.test))
        found.append(Sides(fold.name, classes, *(Side(side, classes, plan.config) for side in sides)))
    return found
