"""One step loop for any number of networks, losses and devices."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from fer_tf.errors import UserError
from fer_tf.pipelines.batches import Batches
from fer_tf.training import checkpoint
from fer_tf.training.checkpoint import History
from fer_tf.training.strategy import get_strategy
from fer_tf.workers import cluster

log = logging.getLogger(__name__)


class Learner(NamedTuple):
    """A network, and the optimiser with which it lowers one of the objective's measures."""

    model: keras.Model
    optimizer: keras.Optimizer


@dataclass(frozen=True)
class Objective:
    """What to train. Build the learners within the strategy's scope."""

    measure: Callable[[Any], Mapping[str, tf.Tensor]]  # A batch to losses and metrics, each [N], one a sample.
    learners: Mapping[str, Learner]  # By the name of the measure that each lowers.

    @property
    def weights(self) -> list[keras.Variable]:
        return [weight for learner in self.learners.values() for weight in learner.model.weights]


def make_step(objective: Objective, strategy: tf.distribute.Strategy) -> Callable[[Any], dict[str, tf.Tensor]]:
    """A function that takes one step on a distributed batch, and gives each measure's mean over all of it."""
    with strategy.scope():
        for model, optimizer in objective.learners.values():
            optimizer.build(model.trainable_variables)

    def replica_step(batch: Any) -> dict[str, tf.Tensor]:
        with tf.GradientTape(persistent=True) as tape:
            values = objective.measure(batch)
            # The optimiser sums the replicas' gradients, so each divides by the size of the whole batch.
            own = tf.cast(tf.size(next(iter(values.values()))), tf.float32)
            whole = tf.distribute.get_replica_context().all_reduce("SUM", own)
            shares = {name: tf.reduce_sum(value) / whole for name, value in values.items()}
        gradients = {
            name: tape.gradient(shares[name], model.trainable_variables)
            for name, (model, _) in objective.learners.items()
        }
        # Every learner moves from the same position.
        with tf.control_dependencies(tf.nest.flatten(gradients)):
            for name, (model, optimizer) in objective.learners.items():
                optimizer.apply(gradients[name], model.trainable_variables)
        return shares

    @tf.function(autograph=False, jit_compile=False)
    def step(batch: Any) -> dict[str, tf.Tensor]:
        shares = strategy.run(replica_step, (batch,))
        return {name: strategy.reduce("SUM", share, None) for name, share in shares.items()}

    return step


def fit(
    objective: Objective,
    batches: Batches,
    epochs: int,
    folder: Path,
    validate: Callable[[], dict[str, float]] = dict,
    keep_best: str | None = None,
) -> History:
    """Train, resuming from the checkpoint in `folder`, where TensorBoard's logs go too.

    With `keep_best`, the weights end as in the last epoch in which that measure was highest.
    """
    strategy = get_strategy()
    step = make_step(objective, strategy)
    state = [*objective.weights, *(v for _, optimizer in objective.learners.values() for v in optimizer.variables)]
    path, steps = folder / "checkpoint.npz", batches.steps_per_epoch
    progress = checkpoint.restore(path, state)
    cluster().meet()  # All have read it before the chief moves on.
    shown = [*objective.learners, "val_accuracy"]
    done = len(progress.history)
    if done:
        log.info("Resuming after epoch %d of %d.", done, epochs)
        for _, optimizer in objective.learners.values():  # An earlier release's epochs may have had other lengths.
            optimizer.iterations.assign(done * steps)
    stream = iter(distributed(batches.from_epoch(done), strategy))
    title = f"Training the {folder.name}"
    with tqdm(desc=title, total=epochs * steps, initial=done * steps, smoothing=0.02, disable=None) as bar:
        for epoch in range(done + 1, epochs + 1):
            results = []
            for _ in range(steps):
                results.append(step(next(stream)))
                bar.update()
            measures = _means(results)
            if not all(np.isfinite(value).all() for value in (*measures.values(), *state)):
                raise UserError(f"The loss became NaN or infinite in epoch {epoch}. Lower the learning rate.")
            measures |= validate()
            if keep_best and all(measures[keep_best] >= earlier[keep_best] for earlier in progress.history):
                progress.best = [weight.numpy() for weight in objective.weights]
            progress.history.append(measures)
            if cluster().is_chief:
                checkpoint.save(path, state, progress)
                _write_summaries(folder, measures, epoch)
            news = ", ".join([f"epoch {epoch}/{epochs}", *(f"{k} {measures[k]:.3f}" for k in shown if k in measures)])
            bar.set_postfix_str(news, refresh=False)
            if bar.disable:  # A log file gets no bar.
                log.info("%s: %s", title, news)
    for weight, best in zip(objective.weights, progress.best, strict=False):
        weight.assign(best)
    return progress.history


def distributed(batches: tf.data.Dataset, strategy: tf.distribute.Strategy) -> Any:
    """Every worker makes the same batches and takes its part of each, so that their number changes no result.

    They are dealt like cards. TensorFlow's own split would give four devices 3, 3, 3 and 0 of a batch of nine.
    """
    devices = strategy.num_replicas_in_sync

    def own_hands(worker: tf.distribute.InputContext) -> tf.data.Dataset:
        own = np.split(np.arange(devices, dtype=np.int32), worker.num_input_pipelines)[worker.input_pipeline_id]

        def deal(batch: Any) -> tf.data.Dataset:
            size = tf.shape(tf.nest.flatten(batch)[0])[0]
            rows = tf.range(size * -(-devices // size)) % size  # Repeating a small batch whole changes no mean.
            return tf.data.Dataset.from_tensor_slices(own).map(
                lambda device: tf.nest.map_structure(lambda part: tf.gather(part, rows[device::devices]), batch)
            )

        return batches.flat_map(deal) if devices > 1 else batches

    # Fetching ahead gains nothing on a CPU, and makes TensorFlow set malloc to give back every freed page.
    fetching = tf.distribute.InputOptions(experimental_fetch_to_device=bool(tf.config.list_logical_devices("GPU")))
    return strategy.distribute_datasets_from_function(own_hands, fetching)


def _means(results: Sequence[Mapping[str, tf.Tensor]]) -> dict[str, float]:
    return {name: sum(float(result[name]) for result in results) / len(results) for name in results[0]}


def _write_summaries(folder: Path, measures: Mapping[str, float], epoch: int) -> None:
    with tf.summary.create_file_writer(str(folder)).as_default(epoch):
        for name, value in measures.items():
            tf.summary.scalar(name, value)
