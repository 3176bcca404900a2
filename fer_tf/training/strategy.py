"""Which devices train, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import keras
import tensorflow as tf

from fer_tf.workers import cluster


@cache
def get_strategy() -> tf.distribute.Strategy:
    """Every GPU, or else the CPU; of every worker, where TF_CONFIG names several."""
    if shared := cluster().strategy:
        return shared
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])


@contextmanager
def precision(mixed: bool) -> Iterator[None]:
    """For the layers built within. Unlike float16, bfloat16 needs no loss scaling."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if mixed else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
