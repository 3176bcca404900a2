"""The network of figure 1: two streams of five groups, their shared input weights, and attention over both."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops

from fer_tf.methods.two_stream.inputs import inputs_and_streams
from fer_tf.methods.two_stream.settings import Streams, TwoStreamConfig
from fer_tf.nn.backbones import BACKBONES
from fer_tf.nn.backbones.protocol import Stage
from fer_tf.nn.layers import convolution, serializable

# Section 3.2: eight convolutions in five groups, as (filters, kernel, stride).
GROUPS = ([(96, 7, 2)], [(256, 5, 1)], *[[(512, 3, 1)] * 2] * 3)
# At the full width, He's first weights are so small that Adam's steps of 0.002 wipe them out. Batch normalisation
# makes their size free, so they start this many times as large; narrower networks in proportion.
FIRST_GAIN = 8.0


def build_network(config: TwoStreamConfig, classes: int) -> keras.Model:
    """Outputs: "probabilities"; "attention" [N, S, S, 1]; and, for each classifier, "logits" or "NAME_logits"."""
    settings, size = config.two_stream, config.preprocess.size
    inputs, streams = inputs_and_streams(config)
    for number, group in enumerate(_groups(config), 1):
        weigh = SharedWeights(name=f"shared_{number}") if settings.shared_weights else layers.Identity()
        streams = {name: group(weigh(x), name) for name, x in streams.items()}

    features = ops.concatenate(list(streams.values()), -1)
    attention = _attention(features) if settings.attention else _even_attention(features)
    logits = layers.Dense(classes, name="classifier")(ops.sum(attention * features, (1, 2)))  # Equation 13.
    outputs = {
        "logits": logits,
        "probabilities": ops.softmax(logits),
        "attention": layers.Resizing(size, size, name="attention_map")(attention),
    }
    if config.has_stream_classifiers:  # Not in the paper: they keep one stream from starving the other.
        for name, x in streams.items():
            # Flow alone does not show which part of the face moves, so a shallow stream keeps its positions.
            pooled = layers.Flatten()(x) if name == "motion" and config.backbone != "paper" else ops.mean(x, (1, 2))
            outputs[f"{name}_logits"] = layers.Dense(classes, name=f"{name}_classifier")(pooled)
            outputs[f"{name}_probabilities"] = ops.softmax(outputs[f"{name}_logits"])
        if settings.stream_vote:
            # Each stream is heard twice, alone and within the joint classifier, hence the half.
            outputs["probabilities"] = ops.softmax((logits + outputs["static_logits"] + outputs["motion_logits"]) / 2)
    return keras.Model(inputs, outputs, name="two_stream")


@serializable
class SharedWeights(layers.Layer):
    """Section 3: multiplies each position by exp(W). W starts at zero, and exp never shuts a position off for good."""

    def build(self, shape: tuple) -> None:
        self.w = self.add_weight(name="w", shape=(*shape[1:3], 1), initializer="zeros")

    def call(self, x: Any) -> Any:
        return x * ops.exp(self.w)


def _groups(config: TwoStreamConfig) -> list[Callable[[Any, str], Any]]:
    """Each takes a stream's feature maps and its name to the next maps."""
    if config.backbone == "paper":
        return [partial(_paper_group, number, config.two_stream) for number in range(1, len(GROUPS) + 1)]
    stages = BACKBONES[config.backbone].stages(config)
    return [partial(_backbone_group, stages, number, config.two_stream) for number in range(1, len(stages) + 1)]


def _paper_group(number: int, settings: Streams, x: Any, stream: str) -> Any:
    group, last_group = GROUPS[number - 1], number == len(GROUPS)
    for index, (filters, kernel, stride) in enumerate(group, 1):
        name = f"{stream}_conv{number}_{index}"
        epsilon, gain = (1e-3, max(FIRST_GAIN * settings.width, 1)) if settings.batch_norm else (None, 1)
        x = convolution(x, _filters(filters, settings), kernel, name, stride, epsilon=epsilon, gain=gain)
        if not (last_group and index == len(group)):
            x = layers.ReLU()(x)
    if number == 1 and settings.lrn:
        x = LocalResponseNorm()(x)
    return x if number > settings.pools else layers.MaxPooling2D(3, 2, "same")(x)


@serializable
class LocalResponseNorm(layers.Layer):
    """With the constants of VGG-M: five channels, k = 2, alpha = 1e-4, beta = 0.75."""

    def call(self, x: Any) -> Any:
        normed = tf.nn.local_response_normalization(tf.cast(x, tf.float32), 2, bias=2.0, alpha=1e-4, beta=0.75)
        return tf.cast(normed, x.dtype)  # There is no kernel for bfloat16.


def _attention(features: Any) -> Any:
    """Two dense layers score each position (equation 11), then a softmax over positions (equation 12)."""
    hidden = layers.Dense(max(features.shape[-1] // 4, 1), "tanh", name="attention_hidden")(features)
    return layers.Softmax((1, 2))(layers.Dense(1, name="attention_score")(hidden))


def _even_attention(features: Any) -> Any:
    return ops.ones_like(features[..., :1]) / (features.shape[1] * features.shape[2])


def _backbone_group(stages: Sequence[Stage], number: int, settings: Streams, x: Any, stream: str) -> Any:
    """Not in the paper: a backbone's stage for the face, and beside it a shallow one that shrinks the flow alike."""
    shrink, apply = stages[number - 1]
    if stream == "static" or shrink == 1:
        return apply(x, stream) if stream == "static" else x
    x = (layers.AveragePooling2D if number == 1 else layers.MaxPooling2D)(2, padding="same")(x)
    convolutions = [(96, 5)] if number == 1 else [(512, 3)] * 2 if number == len(stages) else [(256, 3)]
    for index, (filters, kernel) in enumerate(convolutions, 1):
        stride = shrink // 2 if index == 1 else 1
        x = layers.ReLU()(convolution(x, _filters(filters, settings), kernel, f"motion_conv{number}_{index}", stride))
    return x


def _filters(full: int, settings: Streams) -> int:
    return 8 * math.ceil(full * settings.width / 8)  # CPU kernels work on eight channels at a time.
