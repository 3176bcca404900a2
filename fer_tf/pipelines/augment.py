"""Random changes to a batch of windows. They are stateless, so a resumed run sees the same batches."""

import tensorflow as tf

from fer_tf.config import Augment
from fer_tf.pipelines.hardship import with_hardship
from fer_tf.vision.windows import Windows

MID_GREY = 127.5
VECTORS = ("motion", "flow")


def augment(windows: Windows, settings: Augment, seed: tf.Tensor) -> Windows:
    """Gives float32 in the same ranges. A sample's vectors and its "change" move with its face."""
    count, size = windows["face"].shape[:2]
    draws = tf.random.stateless_uniform([14, count], seed)
    flip, erased, still = (draws[0] < 0.5 * settings.flip, draws[1] < settings.erase, draws[2] < settings.still_share)
    dx, dy, zoom, stretch, contrast, brightness = tf.unstack(2 * draws[3:9] - 1)

    height = 1 + settings.zoom * zoom
    width = height * (1 + settings.zoom * stretch / 2) * tf.where(flip, -1.0, 1.0)
    centres, extents = 0.5 + settings.shift * tf.stack([dy, dx], 1), tf.stack([height, width], 1)
    # Just inside, so that rounding cannot push the last row of an unchanged view out of the image.
    boxes = tf.concat([centres - extents * 0.499999, centres + extents * 0.499999], 1)
    visible = _outside_rectangles(draws[9:13], erased, size)

    def view(images: tf.Tensor, outside: float) -> tf.Tensor:
        return tf.image.crop_and_resize(images, boxes, tf.range(count), [size, size], "bilinear", outside)

    gain, lift = (settings.contrast * draw[:, None, None, None] for draw in (contrast, brightness))
    face = (view(windows["face"], MID_GREY) - MID_GREY) * (1 + gain) + lift * MID_GREY / 2
    changed = {"face": MID_GREY + face * visible}
    changed |= {name: view(windows[name], 0.0) * visible for name in (*VECTORS, "change") if name in windows}
    for name in changed.keys() & VECTORS:  # They turn and stretch with the view: a flip negates x.
        changed[name] *= tf.tile(1 / tf.stack([width, height], 1), [1, windows[name].shape[-1] // 2])[:, None, None]
    batch = with_hardship(windows | changed, tf.random.fold_in(seed, 1)) if settings.hardship else windows | changed
    batch = mixed(batch, settings.mixup * draws[13]) if settings.mixup else batch
    if "motion" in batch:  # Last, or a still would get some of the motion that it is blended with.
        batch["motion"] *= tf.cast(~still, tf.float32)[:, None, None, None]
    return batch


def mixed(batch: Windows, shares: tf.Tensor) -> Windows:
    """Blend each sample, target included, with a share of the one before it."""
    return {
        name: part + (tf.roll(part, 1, 0) - part) * tf.reshape(shares, [-1] + [1] * (part.shape.rank - 1))
        for name, part in batch.items()
    }


def _outside_rectangles(draws: tf.Tensor, chosen: tf.Tensor, size: int) -> tf.Tensor:
    """[N, S, S, 1]: 0 in a rectangle of 20 to 50% of the side for the chosen samples, else 1."""
    axis = tf.linspace(0.0, 1.0, size)
    rows, columns = tf.unstack(tf.abs(axis - draws[:2, :, None]) < 0.1 + 0.15 * draws[2:, :, None])
    inside = rows[:, :, None] & columns[:, None] & chosen[:, None, None]
    return tf.cast(~inside, tf.float32)[..., None]
