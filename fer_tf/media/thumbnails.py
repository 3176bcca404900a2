"""A photo or clip in a few small grey pictures, which re-encoding and resizing hardly change."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from fer_tf.media.frame import Frame

SIDE = 32
EARLY_S = 0.011  # Forgives timestamps that a container has rounded down.


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """uint8 [SIDE, SIDE], whatever the picture's shape."""
    return np.asarray(Image.fromarray(rgb).convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))


class Thumbnails:
    """Of a clip's frames at 0, 1, 2, 4, 8... seconds, which it has at any frame rate, and of its last."""

    def __init__(self) -> None:
        self.pictures: list[np.ndarray] = []
        self.side = 0  # The frames' shorter one.

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The same frames, so that they are decoded once for this and for another use."""
        frame = None
        for frame in frames:
            if frame.time_s + EARLY_S >= 2 ** len(self.pictures) // 2:
                self.pictures.append(thumbnail(rgb := frame.rgb()))
                self.side, frame = min(rgb.shape[:2]), frame._replace(rgb=rgb.view)
            yield frame
        if frame and frame.time_s:  # Short clips that start from one neutral face differ here.
            self.pictures.append(thumbnail(frame.rgb()))
