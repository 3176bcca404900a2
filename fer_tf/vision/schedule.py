"""When a video needs the whole cascade, which costs as much as following a face through dozens of frames."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.vision.boxes import extent, sizes

# Seconds between searches. None is round, so that no usual frame rate leaves the choice to rounding.
CHANGED_EVERY_S, UNCHANGED_EVERY_S = 0.995, 3.995
# While someone is missing, or nobody is there. A few searches may follow each other at once.
EAGER_EVERY_S, EAGER_BURST = 0.247, 3
THUMBNAIL = 32


class Schedule(NamedTuple):
    thumbnail: tf.Tensor  # Of the last frame that was measured.
    searched: tf.Tensor  # The thumbnail of the last frame that was searched.
    searched_at: tf.Tensor
    eager_at: tf.Tensor  # No eager search comes before this time.


SCHEDULE_SPEC = Schedule(*map(tf.TensorSpec, [[THUMBNAIL, THUMBNAIL]] * 2 + [[]] * 2))


def thumbnail_of(image: tf.Tensor) -> tf.Tensor:
    samples = tf.image.crop_and_resize(image[None], [[0.01, 0.01, 0.99, 0.99]], [0], [2 * THUMBNAIL] * 2)
    return tf.nn.conv2d(samples, np.full((2, 2, 3, 1), 1 / 12, np.float32), 2, "VALID")[0, ..., 0]


def is_cut(before: tf.Tensor, after: tf.Tensor, elapsed_s: tf.Tensor) -> tf.Tensor:
    """More change between two thumbnails, in grey levels, than movement brings about in that time."""
    return tf.reduce_mean(tf.abs(after - before)) > tf.minimum(22 + 100 * elapsed_s, 60)


def has_changed(before: tf.Tensor, after: tf.Tensor, image: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
    """Whether two thumbnails differ anywhere but around those faces."""
    cells = (np.arange(THUMBNAIL)[:, None] + 0.5) / THUMBNAIL * extent(image)
    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    columns, rows = tf.unstack(tf.cast(tf.abs(cells - centres) < 0.7 * sizes(boxes)[:, None], tf.float32), axis=2)
    elsewhere = tf.equal(tf.matmul(rows, columns, transpose_a=True), 0)
    return tf.reduce_any(elsewhere & (tf.abs(after - before) > 3.1 + 0.1 * tf.reduce_mean(after)))


def plan(
    schedule: Schedule, thumbnail: tf.Tensor, time_s: tf.Tensor, urgent: tf.Tensor, eager: tf.Tensor, changed: tf.Tensor
) -> tuple[Schedule, tf.Tensor]:
    """The next schedule, and whether to search this frame."""
    routine = time_s - schedule.searched_at > tf.where(changed, CHANGED_EVERY_S, UNCHANGED_EVERY_S)
    eager &= changed & (time_s >= schedule.eager_at)
    search = urgent | eager | routine
    eager_at = tf.maximum(schedule.eager_at, time_s - (EAGER_BURST - 1) * EAGER_EVERY_S) + EAGER_EVERY_S
    after = zip((thumbnail, time_s, eager_at), schedule[1:], strict=True)
    return Schedule(thumbnail, *(tf.where(search, new, old) for new, old in after)), search
