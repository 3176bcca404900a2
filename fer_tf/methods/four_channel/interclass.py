"""Section 3.1: the inter-class image, which is what changes from a person's neutral face to an expressive one."""

from functools import partial

import tensorflow as tf

from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.vision.alignment import to_grey
from fer_tf.vision.clip import without_global_motion
from fer_tf.vision.flow import tvl1_flow
from fer_tf.vision.lighting import level_lighting
from fer_tf.vision.windows import Windows

SIGNED_GAIN = 1.5


def measure(neutral: tf.Tensor, faces: tf.Tensor, config: FourChannelConfig, compiled: bool = True) -> Windows:
    """From two batches of plain aligned faces to the "flow" and the "change" between them, as the image needs them."""
    if config.gan.image == "difference":
        as_seen = to_grey if config.preprocess.input_shape[-1] == 1 else partial(tf.cast, dtype=tf.float32)
        return {"change": tf.abs(as_seen(faces) - as_seen(neutral))}
    first, second = (level_lighting(to_grey(each)[..., 0]) for each in (neutral, faces))  # They may be hours apart.
    flow = without_global_motion(tvl1_flow(first, second, compiled=compiled)) / config.preprocess.flow_bound
    return {"flow": flow, "change": (second - first)[..., None]}


def as_image(measured: Windows, config: FourChannelConfig) -> tf.Tensor:
    """Float32 in 0..255.

    "difference" is the term of equation 5, with the faces' channels. The others have the displacement that the paper's
    text speaks of, as x and y about mid-grey; and a third channel, its magnitude or the signed difference.
    """
    if config.gan.image == "difference":
        return measured["change"]
    magnitude, signed = (
        255 * tf.norm(measured["flow"], axis=-1, keepdims=True),
        127.5 + SIGNED_GAIN * measured["change"],
    )
    third = magnitude if config.gan.image == "tvl1" else signed
    return tf.clip_by_value(tf.concat([127.5 * (measured["flow"] + 1), third], -1), 0, 255)


def interclass_images(
    neutral: tf.Tensor, faces: tf.Tensor, config: FourChannelConfig, compiled: bool = True
) -> tf.Tensor:
    return as_image(measure(neutral, faces, config, compiled), config)
