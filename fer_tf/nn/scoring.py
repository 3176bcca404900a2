"""The one rule that turns a clip into a score: a weighted mean of the probabilities of its scoring windows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fer_tf.config import Config
from fer_tf.pipelines.batches import scoring_batches
from fer_tf.pipelines.items import Prepared
from fer_tf.vision.windows import Windows, mirrored


def run_model(model: keras.Model, windows: Windows, training: bool = False) -> dict[str, tf.Tensor]:
    """Give a model those parts of the windows that it takes."""
    inputs = {name: windows[name] for name in model.input}
    outputs = model(tf.nest.map_structure(_as_float, inputs), training=True) if training else infer(model, inputs)
    return tf.nest.map_structure(_as_float, outputs)


def infer(model: keras.Model, inputs: Any) -> Any:
    """A batch of one is padded to two: for one, oneDNN can pick a convolution that is a hundred times slower."""
    count = tf.shape(tf.nest.flatten(inputs)[0])[0]

    def padded(part: tf.Tensor) -> tf.Tensor:
        return tf.concat([part, part[: tf.maximum(2 - count, 0)]], 0)

    outputs = model(tf.nest.map_structure(lambda part: padded(_as_float(part)), inputs), training=False)
    return tf.nest.map_structure(lambda part: part[:count], outputs)


def _as_float(part: Any) -> tf.Tensor:
    return tf.cast(part, tf.float32)


def views_of(windows: Windows, config: Config) -> list[Windows]:
    return [windows, mirrored(windows)] if config.sampling.test_flips else [windows]


def classify(model: keras.Model, windows: Windows, config: Config) -> dict[str, tf.Tensor]:
    """Each of the model's "...probabilities" outputs, as [windows, classes]."""
    views = views_of(windows, config)
    outputs = run_model(model, {name: tf.concat([_as_float(view[name]) for view in views], 0) for name in windows})
    return {
        name: tf.reduce_mean(tf.split(scores, len(views)), 0)
        for name, scores in outputs.items()
        if name.endswith("probabilities")
    }


def pool_outputs(
    outputs: Mapping[str, tf.Tensor], owners: tf.Tensor, clips: int, config: Config, classes: Sequence[str]
) -> dict[str, tf.Tensor]:
    """From each window's outputs to each clip's. A network may have a classifier for clips of several windows."""
    pooled = {name: pool(scores, owners, clips, config, classes) for name, scores in outputs.items()}
    if "clip_probabilities" in pooled:
        several = tf.math.unsorted_segment_sum(tf.ones_like(owners), owners, clips)[:, None] > 1
        photo = pooled["photo_probabilities"] = pooled["probabilities"]
        pooled["probabilities"] = tf.where(several, pooled["clip_probabilities"], photo)
    return pooled


def pool(probabilities: tf.Tensor, owners: tf.Tensor, clips: int, config: Config, classes: Sequence[str]) -> tf.Tensor:
    """Most frames of any clip look neutral to a model that learned from photos; `peak` lets the others decide."""
    neutral = tf.reduce_sum(probabilities * [float(name == "neutral") for name in classes], 1, keepdims=True)
    weights = tf.maximum(1 - neutral, 1e-3) ** config.sampling.peak
    weighted, total = (tf.math.unsorted_segment_sum(each, owners, clips) for each in (weights * probabilities, weights))
    return weighted / total


def tempered(probabilities: Any, temperature: Any) -> tf.Tensor:
    """Sharper under 1 and flatter above it, in the same order. It comes last, after any pooling."""
    return tf.nn.softmax(tf.math.log(probabilities + 1e-30) / temperature)


class Scores(NamedTuple):
    clips: dict[str, np.ndarray]  # [clips, classes] for each of the model's "...probabilities" outputs.
    windows: np.ndarray  # [windows, classes]
    owners: np.ndarray  # [windows], each window's clip.


def clip_scorer(model: keras.Model, config: Config, classes: Sequence[str]) -> Callable[..., Scores]:
    """A function of cached clips. It runs on one device, so no batch has to be split evenly."""

    forward = tf.function(lambda windows: classify(model, windows, config), reduce_retracing=True, autograph=False)

    def score(items: Sequence[Prepared], as_stills: bool = False) -> Scores:
        owners, outputs = [], []
        for windows in scoring_batches(items, config):
            owners.append(windows.pop("owner"))
            if as_stills:
                windows["motion"] = tf.zeros_like(windows["motion"])
            outputs.append(forward(windows))
        owner = tf.concat(owners, 0)
        joined = {name: tf.concat([output[name] for output in outputs], 0) for name in outputs[0]}
        pooled = tf.nest.map_structure(np.asarray, pool_outputs(joined, owner, len(items), config, classes))
        return Scores(pooled, joined["probabilities"].numpy(), owner.numpy())

    return score
