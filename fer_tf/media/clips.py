"""One view of every kind of input: a clip of frames. A photo is a clip of one."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.media.animation import animation_timing, read_animation
from fer_tf.media.camera import read_camera
from fer_tf.media.frame import Frame
from fer_tf.media.images import is_animation, is_image, read_image, to_rgb
from fer_tf.media.segments import Segment, cut, passes
from fer_tf.media.video import read_video, video_timing

FOLDER_FPS = 25.0  # For a folder of frames whose rate nobody has stated.


@dataclass(frozen=True)
class FrameFolder:
    """A clip kept as numbered images."""

    path: Path
    fps: float

    def files(self) -> list[Path]:
        return sorted(filter(is_image, self.path.iterdir()), key=_natural_order)


# A video or photo file, a folder of frames, a part of one, or a photo's uint8 pixels as [H, W] or [H, W, 3].
Media = Path | FrameFolder | Segment | np.ndarray


def read_frames(media: Media) -> Iterator[Frame]:
    if isinstance(media, np.ndarray):
        yield Frame(0.0, partial(to_rgb, media))
    elif isinstance(media, Segment):
        yield from next(read_segments([media]))[1]
    elif isinstance(media, FrameFolder):
        for index, file in enumerate(media.files()):
            yield Frame(index / media.fps, partial(read_image, file))
    elif is_animation(media):
        yield from read_animation(media)
    elif is_image(media):
        yield Frame(0.0, partial(read_image, media))
    else:
        yield from read_video(media)


def read_segments(segments: Sequence[Segment]) -> Iterator[tuple[Segment, Iterator[Frame]]]:
    """Each segment of one recording, with its frames. Finish with one before taking the next."""
    for each in passes(segments):
        yield from zip(each, cut(partial(read_frames, each[0].whole), each), strict=True)


def open_clip(source: str | Path | FrameFolder | int) -> Iterator[Frame]:
    """The frames of a file, of a folder of frames, or of the camera of that number."""
    if isinstance(source, int):
        return read_camera(source)
    if isinstance(source, FrameFolder):
        return read_frames(source)
    path = Path(source).expanduser()
    return read_frames(FrameFolder(path, FOLDER_FPS) if path.is_dir() else path)


def timing(media: Media) -> tuple[float, float] | None:
    """Frames a second and length in seconds, without decoding a video. None for a photo or an unreadable file."""
    if isinstance(media, FrameFolder):
        return media.fps, len(media.files()) / media.fps
    if isinstance(media, np.ndarray):
        return None
    if isinstance(media, Segment):
        return media.fps, media.end_s - media.start_s
    try:
        if is_animation(media):
            return animation_timing(media)
        return None if is_image(media) else video_timing(media)
    except UnreadableMedia:
        return None


def digest(media: Media, of_whole: Callable[[Path | FrameFolder], str] | None = None) -> str:
    """A fingerprint of the content: a moved file keeps it, and a replaced one does not.

    `of_whole` may be a memo of this function, so that a recording is read once for all its segments.
    """
    if isinstance(media, Segment):
        content = repr([(of_whole or digest)(media.whole), media.start_s, media.end_s]).encode()
    elif isinstance(media, np.ndarray):
        content = repr(media.shape).encode() + media.tobytes()
    elif isinstance(media, FrameFolder):
        content = repr([float(media.fps), *map(digest, media.files())]).encode()
    else:
        with media.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
    return hashlib.sha256(content).hexdigest()[:24]


def _natural_order(path: Path) -> list[str | int]:
    """Frame 9 comes before frame 10, however the numbers are padded."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.stem.lower())]
