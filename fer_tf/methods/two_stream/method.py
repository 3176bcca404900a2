"""Training. The paper has one stage; `train.motion_lead` puts one for the motion stream before it."""

from dataclasses import replace
from pathlib import Path

import keras

from fer_tf.config import Config
from fer_tf.datasets import Dataset
from fer_tf.methods.protocol import Fitted, Method
from fer_tf.methods.two_stream import report
from fer_tf.methods.two_stream.network import SharedWeights, build_network
from fer_tf.methods.two_stream.settings import PRESETS, TwoStreamConfig
from fer_tf.nn.weights import Weights, weights_of
from fer_tf.training.checkpoint import History
from fer_tf.training.classifier import first_network, train_classifier
from fer_tf.training.cost import multiplications
from fer_tf.training.split import TrainingSide
from fer_tf.training.transfer import Start


class TwoStream(Method[TwoStreamConfig]):
    settings, presets, shown = TwoStreamConfig, PRESETS, ("attention",)
    network, examine, report = staticmethod(build_network), staticmethod(report.examine), staticmethod(report.section)

    def adapt(
        self, config: TwoStreamConfig, dataset: Dataset, has_clips: bool, reused: Config | None
    ) -> TwoStreamConfig:
        return config if has_clips else replace(config, augment=replace(config.augment, still_share=1.0))

    def cost(self, config: TwoStreamConfig) -> int:
        network = build_network(config, 2)
        lead = config.train.motion_lead * multiplications(_motion_stream(network)) if config.motion_goes_first else 0
        return config.train.epochs * (lead + multiplications(network))

    def train(
        self, side: TrainingSide, config: TwoStreamConfig, folder: Path, start: Start | None, reused: Weights
    ) -> Fitted:
        if start:  # The shapes of these follow the face's size and the streams.
            start = start._replace(optional=("attention_", "shared_"))
        network, histories = first_network(build_network, side.classes, config, start), {}
        if config.motion_goes_first:
            histories["motion stream"] = train_motion(network, side, config, folder / "motion stream")
        stream_loss = config.two_stream.stream_loss
        histories["classifier"] = train_classifier(network, side, config, folder / "classifier", stream_loss)
        return Fitted(weights_of(network), histories)


def train_motion(network: keras.Model, side: TrainingSide, config: TwoStreamConfig, folder: Path) -> History:
    """From random weights, the motion stream needs more epochs than a trained static one can use.

    It is frozen afterwards, because the static stream's augmentation would undo it.
    """
    stream = _motion_stream(network)
    schedule = replace(config.train, epochs=config.train.motion_lead * config.train.epochs, balance=0.0)
    milder = replace(config.augment, shift=config.augment.shift / 2, zoom=config.augment.zoom / 2, erase=0.0, mixup=0.0)
    for layer in stream.layers:
        layer.trainable = not isinstance(layer, SharedWeights)  # Those are the static stream's too.
    history = train_classifier(stream, side, replace(config, train=schedule, augment=milder), folder)
    for layer in stream.layers:
        layer.trainable = isinstance(layer, SharedWeights)
    return history


def _motion_stream(network: keras.Model) -> keras.Model:
    """The part from the flow to the motion classifier, on the same weights."""
    outputs = {name: network.output[f"motion_{name}"] for name in ("logits", "probabilities")}
    return keras.Model({"motion": network.input["motion"]}, outputs)
