"""Section 3.2: one channel, from an image to logits. All four have this shape."""

from dataclasses import dataclass
from typing import Any

from keras import layers

from fer_tf.config.settings import between
from fer_tf.nn.backbones import BACKBONES
from fer_tf.nn.layers import centred, convolution

SIDE = 48
# Five stages, as (convolutions, filters as a multiple of the width). Each ends in a 2x2 max-pool.
STAGES = ((2, 1), (3, 2), (4, 4), (4, 8), (4, 8))


@dataclass(frozen=True)
class Channel:
    width: int = between(1, 256, default=64)  # Filters in the first stage.
    residual: bool = False
    alpha: float = between(1, 100, default=12.0)  # The features' norm under the L2-constrained softmax.


def channel(image: Any, classes: int, name: str, config: Any, sees_face: bool = True, l2: bool = False) -> Any:
    """The image has any size, in 0..255. The "L1-constrained" softmax is the ordinary one; `l2` gives the other."""
    if sees_face and (backbone := BACKBONES.get(config.backbone)):
        x = _resized(centred(image), backbone.side(config))
        for stage in backbone.stages(config):
            x = stage.apply(x, name)
        features = layers.GlobalAveragePooling2D()(x)
    else:
        features = _seventeen_convolutions(_resized(centred(image), SIDE), config.channel, name)
    if l2:
        features = config.channel.alpha * layers.UnitNormalization()(features)
    return layers.Dense(classes, name=f"{name}_classifier")(features)


def _seventeen_convolutions(x: Any, settings: Channel, name: str) -> Any:
    for stage, (depth, multiple) in enumerate(STAGES, 1):
        for index in range(1, depth + 1):
            y = convolution(x, multiple * settings.width, 3, f"{name}_conv{stage}_{index}")  # Equation 6.
            x = layers.ReLU()(x + y if settings.residual and index > 1 else y)
        x = layers.MaxPooling2D(2)(x)
    return layers.Flatten()(x)


def _resized(x: Any, side: int) -> Any:
    """In float32, because shrinking has no gradient in bfloat16."""
    return x if x.shape[1] == side else layers.Resizing(side, side, antialias=x.shape[1] > side, dtype="float32")(x)
