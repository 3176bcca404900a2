"""Training a classifier with cross-entropy on each of its "...logits" outputs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from fer_tf.config import Config, Schedule
from fer_tf.nn.scoring import clip_scorer, run_model
from fer_tf.pipelines.batches import Batches, targets_of, training_batches
from fer_tf.training.calibration import rebalance
from fer_tf.training.checkpoint import History
from fer_tf.training.loop import Learner, Objective, fit
from fer_tf.training.split import TrainingSide
from fer_tf.training.strategy import get_strategy, precision
from fer_tf.training.transfer import Start, copy_weights
from fer_tf.vision.windows import Windows

Forward = Callable[[Windows], Windows]


def first_network(build: Callable, classes: Sequence[str], config: Config, start: Start | None) -> keras.Model:
    """Seeded, on every device, and with any weights that it starts from."""
    keras.utils.set_random_seed(config.seed)
    with get_strategy().scope(), precision(config.train.mixed_precision):
        network = build(config, len(classes))
    if start:
        copy_weights(network, classes, config, start)
    return network


def train_classifier(
    model: keras.Model,
    side: TrainingSide,
    config: Config,
    folder: Path,
    side_weight: float = 1.0,
    batches: Batches | None = None,
    forward: Forward | None = None,
) -> History:
    """`side_weight` is that of each "NAME_logits" output's loss, beside 1 for "logits".

    A method may bring its own `batches`, and its own way from one of them to those outputs.
    """
    batches = batches or training_batches(side.train, side.classes, config)
    with get_strategy().scope():
        optimizer = adam(config.train, config.train.epochs * batches.steps_per_epoch)
    keep_best = "val_accuracy" if config.train.keep == "best" and side.validation else None
    objective = classification(model, optimizer, config, side_weight, forward)
    history = fit(objective, batches, config.train.epochs, folder, _validator(model, side, config), keep_best)
    rebalance(model, targets_of(side.train, side.classes), config.train.balance)
    return history


def adam(schedule: Schedule, steps: int, beta_1: float = 0.9) -> keras.Optimizer:
    """A linear warm-up to the learning rate, then a cosine decay to zero."""
    warmup = int(schedule.warmup * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        schedule.learning_rate / (warmup + 1), steps - warmup, warmup_target=schedule.learning_rate, warmup_steps=warmup
    )
    optimizer = keras.optimizers.Adam(rate, beta_1, weight_decay=schedule.weight_decay or None)
    # Decay would pull the shared weights' exp(w) back to one.
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma", "^w$"])
    return optimizer


def classification(
    model: keras.Model,
    optimizer: keras.Optimizer,
    config: Config,
    side_weight: float = 1.0,
    forward: Forward | None = None,
) -> Objective:
    def measure(batch: Windows) -> dict[str, tf.Tensor]:
        outputs, total = forward(batch) if forward else run_model(model, batch, training=True), 0.0
        measures: dict[str, tf.Tensor] = {}
        for head in _heads(model):
            logits, target = outputs[f"{head}logits"], batch.get(f"{head}target", batch["target"])
            loss = keras.losses.categorical_crossentropy(target, logits, True, config.train.label_smoothing)
            right = tf.equal(tf.argmax(logits, 1), tf.argmax(target, 1))
            measures |= {f"{head}loss": loss, f"{head}accuracy": tf.cast(right, tf.float32)}
            total += loss * (side_weight if head else 1.0)
        return measures | {"objective": total}

    return Objective(measure, {"objective": Learner(model, optimizer)})


def _heads(model: keras.Model) -> list[str]:
    """Each classifier's prefix, such as "cnn1_"; the main one's is empty."""
    return sorted(name.removesuffix("logits") for name in model.output if name.endswith("logits"))


def _validator(model: keras.Model, side: TrainingSide, config: Config) -> Callable[[], dict[str, float]]:
    if not side.validation:
        return dict
    score, truth = clip_scorer(model, config, side.classes), side.validation_truth

    def validate() -> dict[str, float]:
        measures = {}
        for name, scores in score(side.validation).clips.items():
            head = name.removesuffix("probabilities")
            measures[f"val_{head}accuracy"] = float(np.mean(scores.argmax(1) == truth))
            measures[f"val_{head}loss"] = float(-np.log(scores[np.arange(len(truth)), truth] + 1e-9).mean())
        return measures

    return validate
