"""What the streams see. Both inputs are made by the one preprocessing, which the cache and the exports run too.

The face is `vision.lighting` of the aligned crop: gamma correction (equation 1), a difference of Gaussians (2 to 4),
and contrast equalisation (5 to 7). The motion is L fields of `vision.flow`, which solves brightness constancy (8) in
its linear form (9, 10).
"""

from typing import Any

import keras
from keras import layers, ops

from fer_tf.methods.two_stream.settings import TwoStreamConfig
from fer_tf.nn.backbones import BACKBONES
from fer_tf.nn.layers import centred


def inputs_and_streams(config: TwoStreamConfig) -> tuple[dict[str, Any], dict[str, Any]]:
    """Inputs "face" in 0..255 and "motion" in -127..127; and each, scaled, as "static" (S-CNN) and "motion" (M-CNN)."""
    size, inputs, streams = config.preprocess.size, {}, {}
    if config.two_stream.static:
        inputs["face"] = keras.Input(config.preprocess.input_shape, name="face")
        backbone = BACKBONES.get(config.backbone)
        streams["static"] = backbone.scaled(inputs["face"], config) if backbone else centred(inputs["face"])
    if config.two_stream.motion:
        inputs["motion"] = keras.Input((size, size, 2 * config.sampling.window), name="motion")
        # A stream that was trained on zero motion alone would make nonsense of real flow.
        streams["motion"] = layers.Rescaling(1 / 32 if config.augment.still_share < 1 else 0.0)(inputs["motion"])
        if config.two_stream.compress_motion:
            streams["motion"] = ops.tanh(2 * streams["motion"])
    return inputs, streams
