"""Retrain only the classifier of a trained network, drawn towards the weights that it had.

The rest is frozen, so each window passes through it once, and cross-validation over the whole training side costs
seconds. That matters for a few dozen samples, whose validation share could tell nothing.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from fer_tf.config import Config
from fer_tf.datasets.splits import inner_folds
from fer_tf.nn.embedding import classifiers_of, with_embedding
from fer_tf.nn.scoring import pool_outputs, run_model, views_of
from fer_tf.nn.weights import Weights
from fer_tf.pipelines.batches import scoring_batches, targets_of
from fer_tf.pipelines.items import Prepared

PULLS = (16.0, 4.0, 1.0, 1 / 4, 1 / 16, 1 / 64)  # Each is one over the variance that it allows a logit's change.
STEPS = 40
NEVER = -30.0  # The bias of a class that is never answered.


class Refitted(NamedTuple):
    weights: Weights
    held_out: np.ndarray  # [items, classes]: each item's scores under a fit without it and its person.
    before: np.ndarray  # The same, without any change.


def with_classes(weights: Weights, known: Sequence[str], classes: Sequence[str], learning: bool) -> Weights:
    """The same weights for other classes. A new class starts as the average one if `learning`, or is never answered."""

    def chosen(name: str, columns: np.ndarray) -> np.ndarray:
        new = columns.mean(-1) + (NEVER if name.endswith("bias") and not learning else 0)
        return np.stack([columns[..., known.index(each)] if each in known else new for each in classes], -1)

    return {name: chosen(name, value) if "classifier/" in name else value for name, value in weights.items()}


def can_refit(network: keras.Model) -> bool:
    """Whether all its classifiers read the one embedding."""
    return len({id(layer.input) for layer in classifiers_of(network)}) == 1


def refit(
    network: keras.Model, weights: Weights, items: Sequence[Prepared], classes: Sequence[str], config: Config
) -> Refitted:
    """One change is added to each of the network's classifiers. Cross-validation says how far it is held back."""
    outputs, owners = _outputs(network, items, config)
    embeddings, targets = outputs.pop("embedding"), targets_of(items, classes)
    centre = embeddings.mean((0, 1))
    scale = np.sqrt(embeddings.var((0, 1)).sum()) + 1e-6
    features = tf.constant(np.pad((embeddings - centre) / scale, [(0, 0), (0, 0), (0, 1)], constant_values=1))
    shape = features.shape[-1], len(classes)

    @tf.function(autograph=False)
    def judge(change: tf.Tensor, counted: tf.Tensor, pull: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(change)
            shift = features @ tf.reshape(change, shape)
            windows = {
                name.replace("logits", "probabilities"): tf.reduce_mean(tf.nn.softmax(logits + shift), 0)
                for name, logits in outputs.items()
            }
            scores = pool_outputs(windows, owners, len(items), config, classes)["probabilities"]
            loss = tf.reduce_sum(counted * _losses(scores, targets)) + pull / 2 * tf.reduce_sum(change**2)
        return loss, tape.gradient(loss, change), scores

    def at(change: np.ndarray, counted: np.ndarray, pull: float) -> list[np.ndarray]:
        given = (tf.constant(np.asarray(part, np.float32)) for part in (change, counted, pull))
        return [part.numpy().astype(np.float64) for part in judge(*given)]

    def fitted(change: np.ndarray, *terms: Any) -> np.ndarray:
        return minimize(lambda x: at(x, *terms)[:2], change, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x

    def scored(change: np.ndarray) -> np.ndarray:
        return at(change, np.ones(len(items)), 0)[2]

    folds, none = inner_folds([item.sample for item in items]), np.zeros(np.prod(shape))
    held_out = np.zeros((len(PULLS), *targets.shape), np.float32)
    for fold in np.unique(folds):
        change = none
        for index, pull in enumerate(PULLS):  # Each fit starts from the one before, which is close.
            change = fitted(change, folds != fold, pull)
            held_out[index, folds == fold] = scored(change)[folds == fold]
    best = int(np.argmin(np.sum(_losses(held_out, targets), 1)))
    change = fitted(none, np.ones(len(items)), PULLS[best]).reshape(shape).astype(np.float32)
    added = {"kernel": change[:-1] / scale, "bias": change[-1] - centre @ change[:-1] / scale}
    changed = dict(weights)
    for layer, part in product(classifiers_of(network), added):
        changed[f"{layer.name}/{part}"] = weights[f"{layer.name}/{part}"] + added[part]
    return Refitted(changed, held_out[best], scored(none))


def _losses(scores: tf.Tensor, targets: np.ndarray) -> tf.Tensor:
    return -tf.reduce_sum(targets * tf.math.log(scores + 1e-9), -1)


def _outputs(
    network: keras.Model, items: Sequence[Prepared], config: Config
) -> tuple[dict[str, np.ndarray], tf.Tensor]:
    """The embedding and each "...logits", as [views, windows, width]; and each window's item."""
    model, owners, batches = with_embedding(network), [], []
    forward = tf.function(lambda view: run_model(model, view), reduce_retracing=True, autograph=False)
    for windows in scoring_batches(items, config):
        owners.append(windows.pop("owner"))
        views = [forward(view) for view in views_of(windows, config)]
        names = [name for name in views[0] if name.endswith(("logits", "embedding"))]
        batches.append({name: np.stack([view[name] for view in views]) for name in names})
    return {name: np.concatenate([batch[name] for batch in batches], 1) for name in names}, tf.concat(owners, 0)
