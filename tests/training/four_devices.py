"""Run by test_devices.py in a process of its own, because logical devices can be set only at start-up."""

import json
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tiny import build_model, tiny_config, tiny_plan

from fer_tf import experiment
from fer_tf.methods.four_channel.cyclegan import build_cyclegan, cyclegan_objective
from fer_tf.pipelines import batches
from fer_tf.training.classifier import classification
from fer_tf.training.loop import distributed, make_step
from fer_tf.training.strategy import get_strategy

RNG = np.random.default_rng(0)
BATCH = {
    name: RNG.uniform(0, 127, (9, 48, 48, channels)).astype(np.float32)
    for name, channels in {"face": 1, "motion": 4, "interclass": 3}.items()
} | {"target": np.eye(3, dtype=np.float32)[RNG.integers(3, size=9)]}


def sgd():
    return keras.optimizers.SGD(0.01)  # Adam would hide a gradient that is off by a constant factor.


def two_stream():
    return classification(build_model(tiny_config(), 3), sgd(), tiny_config())


def cyclegan():
    config = tiny_config(method="four-channel")
    return cyclegan_objective(build_cyclegan(config), [sgd(), sgd()], config.gan)


def one_step(build, strategy, size):
    keras.utils.set_random_seed(0)
    with strategy.scope():
        objective = build()
    before = np.concatenate([weight.numpy().ravel() for weight in objective.weights])
    (batch,) = distributed(tf.data.Dataset.from_tensors({name: part[:size] for name, part in BATCH.items()}), strategy)
    measures = make_step(objective, strategy)(batch)
    after = np.concatenate([weight.numpy().ravel() for weight in objective.weights])
    return after - before, np.array([measures[name] for name in sorted(measures)])


def main():
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_visible_devices([], "GPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 4)
    report = {"replicas": get_strategy().num_replicas_in_sync}
    for build, size in ((two_stream, 9), (cyclegan, 3)):  # Nine do not divide by four, and three are too few.
        one, two = (one_step(build, each, size) for each in (tf.distribute.MirroredStrategy(["CPU:0"]), get_strategy()))
        report[build.__name__] = [
            float(np.linalg.norm(a - b) / np.linalg.norm(a)) for a, b in zip(one, two, strict=True)
        ]
    batches.SCORING_PIXELS = 8 * 48**2  # Nine test windows: the last batch has one, too few for four replicas.
    with tempfile.TemporaryDirectory() as folder:
        plan = tiny_plan(sys.argv[1], sampling={"test_windows": 3}, train={"epochs": 1, "batch_size": 5})
        experiment.train(plan, Path(folder), exports=None)
        report["predictions"] = Path(folder, "predictions.csv").read_text()
        report["windows"] = json.loads(str(np.load(Path(folder, "folds/1/outcome.npz"))["facts"]))["windows"]
    print(json.dumps(report))


if __name__ == "__main__":
    main()
