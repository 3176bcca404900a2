"""Animated GIF, WebP, PNG and AVIF, through Pillow."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PIL import Image, ImageSequence

from fer_tf.errors import UnreadableMedia
from fer_tf.media.frame import Frame, check_size
from fer_tf.media.images import open_image, to_rgb


def read_animation(path: Path) -> Iterator[Frame]:
    for start_ms, _, image in _shown(path):
        yield Frame(start_ms / 1000, partial(to_rgb, image.copy()))


def animation_timing(path: Path) -> tuple[float, float]:
    """Frames a second and length in seconds. No header holds them."""
    stops_ms = [stop_ms for _, stop_ms, _ in _shown(path)]
    return 1000 * len(stops_ms) / stops_ms[-1], stops_ms[-1] / 1000


def _shown(path: Path) -> Iterator[tuple[float, float, Image.Image]]:
    """Each picture, after the times in milliseconds at which it comes and goes."""
    time_ms = 0.0
    try:
        with open_image(path) as file:
            poster = bool(file.info.get("default_image"))  # Only for viewers that cannot animate a PNG.
            for index, image in enumerate(ImageSequence.Iterator(file)):
                check_size(*image.size)
                image.load()
                if index or not poster:
                    delay_ms = image.info.get("duration", 0)
                    start_ms, time_ms = time_ms, time_ms + (delay_ms if delay_ms > 10 else 100)  # As browsers do.
                    yield start_ms, time_ms, image
    except UnreadableMedia as error:
        raise UnreadableMedia(f"everything after {time_ms / 1000:.1f} s is missing ({error})") from error
    if not time_ms:
        raise UnreadableMedia("the animation has no frames")
