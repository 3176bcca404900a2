"""MTCNN's first stage: P-Net over a pyramid of the image."""

import tensorflow as tf

from fer_tf.vision.boxes import extent, shifted
from fer_tf.vision.mtcnn_networks import MARGIN, p_net
from fer_tf.vision.subgraph import IMAGE, SCALAR, subgraph

CELL, PYRAMID_STEP, THRESHOLD = 12.0, 0.709, 0.6
# These bound time and memory: past 11 megapixels the smallest face grows with the photo.
MAX_LEVEL_PIXELS, MAX_PROPOSALS = 4e6, 2000
# A tile's side, in cells. oneDNN compiles for each shape, which would make a photo of a new size four times as slow.
TILE_STEP, MAX_TILE = 16, 96
MAX_GAIN = 10.0  # The most that a dim picture is brightened. More would bring out only noise.


def propose(image: tf.Tensor, min_face: tf.Tensor, min_gain: float = 1.0) -> tf.Tensor:
    """[N, 4] corners of places in a uint8 RGB image that may hold a face, the likeliest first.

    A picture that is dim all over is brightened. `min_gain` brightens any, which brings out its shadows.
    """
    return _propose(image, min_face, min_gain)


@subgraph(IMAGE, SCALAR, SCALAR)
def _propose(image: tf.Tensor, min_face: tf.Tensor, min_gain: tf.Tensor) -> tf.Tensor:
    full = extent(image)
    scale = tf.minimum(CELL / min_face, tf.sqrt(MAX_LEVEL_PIXELS / tf.reduce_prod(full)))

    def resized(level: tf.Tensor, size: tf.Tensor, method: str) -> tf.Tensor:
        return tf.image.resize(level, tf.cast(tf.maximum(size[::-1], 1), tf.int32), method)

    def search(level: tf.Tensor, size: tf.Tensor, boxes: tf.Tensor, scores: tf.Tensor) -> tuple:
        found, confidence = _search_level(level)
        found *= tf.tile(full / extent(level), [2])
        size *= PYRAMID_STEP
        # Each level comes from the one before, which is far cheaper than from the photo.
        return (resized(level, size, "area"), size, tf.concat([boxes, found], 0), tf.concat([scores, confidence], 0))

    first = resized(image, full * scale, "area")
    first = tf.minimum(first * tf.clip_by_value(128 / tf.reduce_max(first), min_gain, MAX_GAIN), 255)
    *_, boxes, scores = tf.while_loop(
        lambda level, size, *_: tf.reduce_min(size) >= CELL,
        search,
        (first, full * scale, tf.zeros([0, 4]), tf.zeros([0])),
        shape_invariants=tuple(map(tf.TensorShape, ([None, None, 3], [2], [None, 4], [None]))),
    )
    return tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, MAX_PROPOSALS, 0.7))


def _search_level(level: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    ends = tf.shape(level)[:2] - MARGIN  # Every cell starts before these.
    origins, grid = _tiles(ends)
    scores, offsets = tf.map_fn(lambda at: p_net(level, at, grid), origins, fn_output_signature=(tf.float32,) * 2)
    cells = tf.cast(tf.where(scores > THRESHOLD), tf.int32)
    starts = tf.gather(origins, cells[:, 0]) + 2 * cells[:, 1:]
    corners = tf.cast(starts[:, ::-1], tf.float32)
    boxes = shifted(tf.concat([corners + 1, corners + CELL], -1), tf.gather_nd(offsets, cells))
    scores = tf.where(tf.reduce_all(starts < ends, 1), tf.gather_nd(scores, cells), 0)
    kept = tf.image.non_max_suppression(boxes, scores, MAX_PROPOSALS, 0.5, THRESHOLD)
    return tf.gather(boxes, kept), tf.gather(scores, kept)


def _tiles(ends: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The [N, 2] first pixels of the fewest equal tiles that cover a level, and a tile's rows and columns of cells."""
    counts = -(-ends // (2 * MAX_TILE))
    grid = -(-ends // (2 * TILE_STEP * counts)) * TILE_STEP
    return tf.cast(tf.where(tf.ones(counts, tf.bool)), tf.int32) * 2 * grid, grid
