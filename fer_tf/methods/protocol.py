"""All that training, inference, serving and the experiment know of a method."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import keras
import numpy as np

from fer_tf.config import Config, Values
from fer_tf.datasets import Dataset
from fer_tf.nn.weights import Weights, weights_of
from fer_tf.plotting.pictures import Picture, Table, gallery
from fer_tf.training.checkpoint import History
from fer_tf.training.classifier import first_network, train_classifier
from fer_tf.training.cost import multiplications
from fer_tf.training.split import FoldData, TrainingSide
from fer_tf.training.transfer import Start

EXAMPLES = "The middle window of some test samples: the truth and, in brackets, the answer for that window."


class Evidence(NamedTuple):
    """What a fold keeps for the report."""

    facts: Mapping[str, Any] = {}  # Anything that JSON can hold.
    arrays: Mapping[str, np.ndarray] = {}  # The experiment adds some test samples: "face", "titles", and `shown`.


class Fitted(NamedTuple):
    weights: Weights
    histories: dict[str, History]  # By stage.
    evidence: Evidence = Evidence()


class Section(NamedTuple):
    """A method's part of the report."""

    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    metrics: Mapping[str, Any] = {}  # Added to metrics.json.


class Method[Settings: Config](Protocol):
    """A method has to give `settings` and `network`. The rest suits one that trains a single classifier."""

    settings: type[Settings]
    # Changes to the defaults: "paper", "compact", and "fine-tuning", which changes `compact` for a trained backbone.
    presets: Mapping[str, Values] = {}
    side_weight: float = 1.0  # Of each "NAME_logits" output's loss, beside 1 for "logits".
    shown: Sequence[str] = ()  # Outputs that the report shows for some test samples.

    def network(self, config: Settings, classes: int) -> keras.Model:
        """From "face" or "motion", as in `vision.windows`, to "probabilities". Each "...logits" output is trained."""

    def measured_scorer(self, network: keras.Model, config: Settings) -> Callable[[Any, Any], Any]:
        """If `config.reads_reference`: from aligned faces, and one such face as their reference, to probabilities."""
        raise TypeError(f"A {config.method} network takes no reference.")

    def adapt(self, config: Settings, dataset: Dataset, has_clips: bool, reused: Config | None) -> Settings:
        """The settings as the data, and those of the `reused_run`, need them."""
        return config

    def cost(self, config: Settings) -> int:
        """Multiplications in the forward passes of one window, over all epochs and stages."""
        return config.train.epochs * multiplications(self.network(config, 2))

    def train(self, side: TrainingSide, config: Settings, folder: Path, start: Start | None, reused: Weights) -> Fitted:
        """Each stage keeps its checkpoint in a folder of its own, and resumes from it."""
        network = first_network(self.network, side.classes, config, start)
        history = train_classifier(network, side, config, folder / "classifier", self.side_weight)
        return Fitted(weights_of(network), {"classifier": history})

    def examine(self, weights: Weights, split: FoldData, config: Settings) -> Evidence:
        """After training, and so with the test side."""
        return Evidence()

    def report(self, folds: Mapping[str, Evidence], config: Settings) -> Section:
        arrays = next(iter(folds.values())).arrays
        if "face" not in arrays:
            return Section()
        return Section([Picture("Examples", EXAMPLES, gallery({"face": arrays["face"]}, arrays["titles"].tolist()))])
