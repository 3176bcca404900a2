"""Keep the preprocessing's answers the same on a machine with a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf


@contextmanager
def full_precision() -> Iterator[None]:
    """For matrix products and convolutions, which newer GPUs round to 10 bits (TF32) unless the process forbids it.

    A server's process is not ours, so they stay on the CPU. That is recorded in an export too.
    """
    with tf.device("CPU:0"):
        yield
