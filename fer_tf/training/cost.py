"""A rough forecast of training time, from the model's arithmetic and this machine's speed at convolution."""

import logging
import math
import time
from collections.abc import Sequence

import keras
import tensorflow as tf

from fer_tf.config import Config
from fer_tf.datasets.splits import Fold
from fer_tf.pipelines.items import Prepared
from fer_tf.pipelines.prepare import roughly
from fer_tf.training.devices import describe_devices
from fer_tf.vision.windows import training_count

PASSES = 3  # A training step is a forward pass and two backward ones.
PER_ACTIVATION = 600  # Normalising, pooling and moving a value take about as long as this many multiplications.

log = logging.getLogger(__name__)


def forecast_training(config: Config, items: Sequence[Prepared], folds: Sequence[Fold], cost: int) -> None:
    """Tell the user. `cost` is the multiplications in all of one window's forward passes."""
    counts = training_count(tf.constant([item.expected_frames(config.preprocess.fps) for item in items]), config)
    windows = dict(zip((item.sample for item in items), counts.numpy().tolist(), strict=True))
    work = PASSES * cost * sum(windows[sample] for fold in folds for sample in fold.train)
    models, duration = f"{len(folds)} model{'s' * (len(folds) > 1)}", roughly(work / _multiplications_per_second())
    log.info(
        "%s\nTraining %s (%s, %s) will take %s.", describe_devices(), models, config.method, config.preset, duration
    )
    if config.preset == "paper" and not tf.config.list_logical_devices("GPU"):
        log.warning("The paper preset is slow on a CPU: --preset compact is made for one. Going on.")


def multiplications(model: keras.Model) -> int:
    total = 0
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            total += multiplications(layer)
        elif isinstance(layer, keras.layers.Conv2D | keras.layers.Conv2DTranspose):
            total += min(layer.input.shape[1], layer.output.shape[1]) ** 2 * int(tf.size(layer.kernel))
            total += PER_ACTIVATION * math.prod(layer.output.shape[1:])
    return total


def _multiplications_per_second() -> float:
    images, kernel = tf.ones([32, 28, 28, 64]), tf.ones([3, 3, 64, 64])
    durations = []
    for _ in range(5):
        start = time.perf_counter()
        tf.nn.conv2d(images, kernel, 1, "SAME")[0, 0, 0, 0].numpy()
        durations.append(time.perf_counter() - start)
    return 32 * 28 * 28 * int(tf.size(kernel)) / min(durations)
