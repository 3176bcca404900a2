"""JPEG and PNG bytes to an upright RGB image inside a graph, with the same pixels as `media.read_image`."""

from collections.abc import Callable

import tensorflow as tf

from fer_tf.media.frame import MAX_PIXELS
from fer_tf.media.images import DEPTHS, ORIENTATION_TAG


@tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
def decode(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A uint8 [H, W, 3] image and a status: "ok", "unreadable" or "too_large". Only "ok" has real pixels.

    Damage behind a sound header is beyond any op to detect; the decoder then fails the request.
    """
    jpeg, png = _has(data, 0, b"\xff\xd8\xff"), _has(data, 0, b"\x89PNG\r\n\x1a\n")
    frame = _jpeg_segment(data, lambda at, marker: (marker // 16 == 0xC) & ((marker % 4 != 0) | (marker == 0xC0)))
    height = tf.where(jpeg, _number(data, frame + 5, 2), _number(data, 20, 4))
    width = tf.where(jpeg, _number(data, frame + 7, 2), _number(data, 16, 4))
    pixels = tf.cast(height, tf.float64) * tf.cast(width, tf.float64)
    status = tf.where((jpeg | png) & (pixels > 0), tf.where(pixels > MAX_PIXELS, "too_large", "ok"), "unreadable")
    image = tf.cond(
        status == "ok",
        lambda: tf.cond(jpeg, lambda: _decode_jpeg(data), lambda: _decode_png(data)),
        lambda: tf.zeros([1, 1, 3], tf.uint8),
    )
    return image, status


def _decode_jpeg(data: tf.Tensor) -> tf.Tensor:
    exif = _jpeg_segment(data, lambda at, marker: (marker == 0xE1) & _has(data, at + 4, b"Exif\0\0"))
    # The default method is faster, and differs from Pillow by up to six levels.
    return _upright(tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE"), _orientation(data, exif + 10))


def _decode_png(data: tf.Tensor) -> tf.Tensor:
    (chunk,) = tf.while_loop(
        lambda at: (at < _length(data)) & ~_has(data, at + 4, b"eXIf"),
        lambda at: (at + 12 + _number(data, at, 4),),
        (tf.constant(8, tf.int64),),
        maximum_iterations=100_000,
    )
    image = tf.cond(
        _number(data, 24, 1) == 16,
        lambda: _eight_bit(tf.io.decode_png(data, 3, tf.uint16)),
        lambda: tf.io.decode_png(data, 3),
    )
    return _upright(image, _orientation(data, chunk + 8))


def _eight_bit(image: tf.Tensor) -> tf.Tensor:
    pixels, ranges = tf.cast(image, tf.int32), tf.constant([2**depth for depth in DEPTHS])
    used = tf.reduce_min(tf.boolean_mask(ranges, ranges > tf.reduce_max(pixels)))
    return tf.cast(pixels // (used // 256), tf.uint8)


def _jpeg_segment(data: tf.Tensor, wanted: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Where the first wanted segment starts, or else the end of the data."""

    def passes(at: tf.Tensor) -> tf.Tensor:
        marker = _number(data, at + 1, 1)
        return (at < _length(data)) & (marker != 0xDA) & ~(_has(data, at, b"\xff") & wanted(at, marker))

    def skip(at: tf.Tensor) -> tuple[tf.Tensor]:
        padding = ~_has(data, at, b"\xff") | _has(data, at + 1, b"\xff")
        return (at + tf.where(padding, tf.ones_like(at), 2 + _number(data, at + 2, 2)),)

    (at,) = tf.while_loop(passes, skip, (tf.constant(2, tf.int64),), maximum_iterations=10_000)
    return tf.where(wanted(at, _number(data, at + 1, 1)), at, _length(data))


def _orientation(data: tf.Tensor, start: tf.Tensor) -> tf.Tensor:
    """From the first directory of the TIFF structure at `start`; 0 if it has none."""
    little = _has(data, start, b"II")
    directory = start + _number(data, start + 4, 4, little)
    entries = directory + 2 + 12 * tf.range(_number(data, directory, 2, little))
    values = _number(data, entries + 8, 2, little)
    return tf.reduce_max(
        tf.pad(tf.boolean_mask(values, _number(data, entries, 2, little) == ORIENTATION_TAG), [[0, 1]])
    )


def _upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def among(*codes: int) -> tf.Tensor:
        return tf.reduce_any(orientation == codes)

    turned = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
    return tf.reverse(turned, tf.where(tf.stack([among(3, 4, 7, 8), among(2, 3, 6, 7)]))[:, 0])


def _number(data: tf.Tensor, at: tf.Tensor, size: int, little: tf.Tensor = False) -> tf.Tensor:
    """The unsigned integer at each position. Bytes past the end read as zero."""
    digits = tf.cast(tf.io.decode_raw(_slice(data, at, size), tf.uint8, fixed_length=size), tf.int64)
    places = tf.constant([256**power for power in range(size)], tf.int64)
    return tf.reduce_sum(digits * tf.where(little, places, places[::-1]), -1)


def _has(data: tf.Tensor, at: tf.Tensor, text: bytes) -> tf.Tensor:
    return _slice(data, at, len(text)) == text


def _slice(data: tf.Tensor, at: tf.Tensor, size: int) -> tf.Tensor:
    at = tf.minimum(tf.cast(at, tf.int64), _length(data))
    return tf.strings.substr(data, at, tf.ones_like(at) * size)


def _length(data: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(data), tf.int64)
