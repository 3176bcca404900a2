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


def features(image: Any, name: str, config: Any, sees_face: bool = True) -> Any:
    """Of an image of any size in 0..255. A channel may be a backbone instead."""
    if not ((backbone := BACKBONES.get(config.backbone)) and (sees_face or config.flow_has_backbone)):
        return _seventeen_convolutions(_resized(centred(image), SIDE), config.channel, name)
    # A backbone may take out a face's contrast, but that of a flow tells how far the face has moved.
    x, side = (
        (backbone.scaled(image, config), backbone.side(config)) if sees_face else (centred(image), config.flow.side)
    )
    x = _resized(x, side)
    for stage in backbone.stages(config):
        x = stage.apply(x, name)
    return layers.GlobalAveragePooling2D()(x)


def classifier(x: Any, classes: int, name: str, norm: float | None = None) -> Any:
    """Logits for the "L1-constrained" softmax, which is the ordinary one; with a `norm`, for the L2-constrained."""
    return layers.Dense(classes, name=f"{name}_classifier")(norm * layers.UnitNormalization()(x) if norm else x)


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
