"""The 17-convolution network (Guo et al. 2023, section 3.2). Alone, it is the `static` method."""

from typing import Any

import keras
from keras import layers, ops

from fer_tf.config import Channel, Config, ResNet
from fer_tf.models import resnet
from fer_tf.models.layers import convolution

SIDE = 48
# Five stages, as (convolutions, filters as a multiple of the width). Each ends in a 2x2 max-pool.
STAGES = ((2, 1), (3, 2), (4, 4), (4, 8), (4, 8))


def build_static(config: Config, classes: int) -> keras.Model:
    """Input: "face" in 0..255. Outputs: "logits" and "probabilities"."""
    size = config.preprocess.size
    face = keras.Input((size, size, config.preprocess.input_channels), name="face")
    logits = channel(face, classes, config, "cnn")
    return keras.Model({"face": face}, {"logits": logits, "probabilities": ops.softmax(logits)}, name="static")


def channel(image: Any, classes: int, config: Config, name: str, constrained: bool = False, face: bool = True) -> Any:
    """An image of any size in 0..255 to logits. `constrained` gives the L2-constrained softmax."""
    x = layers.Rescaling(1 / 64, -127.5 / 64)(image)
    if face and config.backbone == "resnet":
        features = _resnet_features(x, config.resnet, name)
    else:
        features = _paper_features(x, config.channel, name)
    if constrained:
        features = config.channel.alpha * layers.UnitNormalization()(features)
    return layers.Dense(classes, name=f"{name}_classifier")(features)


def _paper_features(x: Any, settings: Channel, name: str) -> Any:
    x = _resized(x, SIDE)
    for stage, (depth, multiple) in enumerate(STAGES, 1):
        for index in range(1, depth + 1):
            y = convolution(x, multiple * settings.width, 3, f"{name}_conv{stage}_{index}")
            x = layers.ReLU()(x + y if settings.residual and index > 1 else y)
        x = layers.MaxPooling2D(2)(x)
    return layers.Flatten()(x)


def _resnet_features(x: Any, settings: ResNet, name: str) -> Any:
    x = _resized(x, settings.side)
    for number in range(1, resnet.GROUPS + 1):
        x = resnet.group(x, number, settings.width, name)
    return layers.GlobalAveragePooling2D()(x)


def _resized(x: Any, side: int) -> Any:
    """In float32, because shrinking has no gradient in bfloat16."""
    return x if x.shape[1] == side else layers.Resizing(side, side, antialias=x.shape[1] > side, dtype="float32")(x)
