"""From cached clips to batches of windows, for training and for scoring."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fer_tf.config import Config
from fer_tf.pipelines.augment import augment
from fer_tf.pipelines.cache import read_clips
from fer_tf.pipelines.items import Prepared
from fer_tf.vision.clip import Clip
from fer_tf.vision.windows import Windows, cut_windows, scoring_starts, training_count, training_starts

MIXING_BYTES = 256 * 2**20
# An epoch comes back to a clip of many windows several times, so that they spread over it. Each visit reads the clip.
WINDOWS_A_VISIT, MOST_VISITS = 8, 16
SCORING_PIXELS = 2**19  # In one batch.

# From an item's index and its clip to tensors that go with each of its windows.
Extras = Callable[[tf.Tensor, Clip], Windows]


class Batches(NamedTuple):
    """Training data. `from_epoch(n)` gives the batches of epoch n and of every later one."""

    from_epoch: Callable[[int], tf.data.Dataset]
    steps_per_epoch: int

    def map(self, change: Callable[[Windows], Windows]) -> Batches:
        return Batches(lambda epoch: self.from_epoch(epoch).map(change), self.steps_per_epoch)


def training_batches(
    items: Sequence[Prepared],
    classes: Sequence[str],
    config: Config,
    extras: Extras = lambda *_: {},
    before: Callable[[Windows, tf.Tensor], Windows] = lambda batch, _: batch,
) -> Batches:
    """Augmented windows with a "target" [N, classes]. An epoch depends on the seed and its number alone.

    `before` gets each batch, and a seed of its own, ahead of the augmentation.
    """
    paths = tf.constant([item.path for item in items])
    targets = {"target": tf.constant(targets_of(items, classes))}
    if all(item.sample.intended in classes for item in items):
        targets["clip_target"] = tf.one_hot([classes.index(str(item.sample.intended)) for item in items], len(classes))
    counts = training_count(tf.constant([item.frames for item in items]), config).numpy()
    total, parts = int(counts.sum()), np.minimum(-(-counts // WINDOWS_A_VISIT), MOST_VISITS)
    visits = tf.constant([(index, part, of) for index, of in enumerate(parts) for part in range(of)], tf.int32)
    batch_size = min(config.train.batch_size, total)
    window_bytes = config.preprocess.size**2 * (3 + 2 * config.sampling.window)
    open_clips = int(np.clip(MIXING_BYTES / (window_bytes * total / len(visits)), 1, 4 * batch_size))

    def one_epoch(epoch: tf.Tensor) -> tf.data.Dataset:
        seeds = tf.random.split(tf.stack([tf.constant(config.seed, tf.int64), epoch]), 3)
        order = tf.gather(visits, tf.argsort(tf.random.stateless_uniform([len(visits)], seeds[0])))

        def draw(visit: tf.Tensor, clip: Clip) -> Windows:
            index, part, of = tf.unstack(visit)
            starts = training_starts(tf.shape(clip["face"])[0], config, tf.random.fold_in(seeds[1], index))
            starts = tf.gather(starts, tf.range(part, tf.size(starts), of))
            labels = {name: table[index] for name, table in targets.items()}
            return _labelled_windows(clip, starts, config, extras(index, clip) | labels)

        def augmented(number: tf.Tensor, batch: Windows) -> Windows:
            seed = tf.random.fold_in(seeds[2], number)
            return augment(before(batch, tf.random.fold_in(seed, 2)), config.augment, seed)

        clips = read_clips(tf.data.Dataset.from_tensor_slices(tf.gather(paths, order[:, 0])), config.preprocess)
        drawn = tf.data.Dataset.zip(tf.data.Dataset.from_tensor_slices(order), clips).map(draw, tf.data.AUTOTUNE)
        # One window from each open clip in turn, so that a batch holds many clips.
        windows = drawn.interleave(tf.data.Dataset.from_tensor_slices, open_clips)
        # A short batch would unsettle batch normalisation, so the remainder waits for another epoch's order.
        return windows.batch(batch_size, drop_remainder=True).enumerate().map(augmented, tf.data.AUTOTUNE)

    def from_epoch(first: int) -> tf.data.Dataset:
        return tf.data.Dataset.range(first, 2**31).flat_map(one_epoch).prefetch(2)

    return Batches(from_epoch, total // batch_size)


def scoring_batches(items: Sequence[Prepared], config: Config, extras: Extras = lambda *_: {}) -> tf.data.Dataset:
    """Every scoring window once, in order, with "owner": the index of its item. The last batch may be short."""

    def cut(index: tf.Tensor, clip: Clip) -> Windows:
        starts = scoring_starts(tf.shape(clip["face"])[0], config)
        return _labelled_windows(clip, starts, config, extras(index, clip) | {"owner": index})

    windows = clips_of(items, config).enumerate().map(cut, tf.data.AUTOTUNE).unbatch()
    return windows.batch(SCORING_PIXELS // config.preprocess.size**2).prefetch(2)


def clips_of(items: Sequence[Prepared], config: Config) -> tf.data.Dataset:
    paths = tf.constant([item.path for item in items], tf.string)
    return read_clips(tf.data.Dataset.from_tensor_slices(paths), config.preprocess)


def _labelled_windows(clip: Clip, starts: tf.Tensor, config: Config, labels: Windows) -> Windows:
    repeated = {name: tf.gather(value[None], tf.zeros_like(starts)) for name, value in labels.items()}
    return cut_windows(clip, starts, config) | repeated


def targets_of(items: Sequence[Prepared], classes: Sequence[str]) -> np.ndarray:
    votes = (item.sample.votes or {item.sample.label: 1.0} for item in items)
    shares = np.array([[vote.get(name, 0.0) for name in classes] for vote in votes], np.float32)
    return shares / shares.sum(1, keepdims=True)
