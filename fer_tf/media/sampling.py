"""A few frames a second of any clip."""

from collections.abc import Iterator
from pathlib import Path

from fer_tf.media.clips import FrameFolder, open_clip
from fer_tf.media.frame import Frame
from fer_tf.media.images import IMAGE_SUFFIXES
from fer_tf.media.skimming import Wanted
from fer_tf.media.video import skim_video


def sample_clip(place: Path | FrameFolder, wanted: Wanted) -> Iterator[tuple[int, Frame]]:
    """The wanted frames, each with its number in the whole clip."""
    is_video = isinstance(place, Path) and not place.is_dir() and place.suffix.lower() not in IMAGE_SUFFIXES
    last = None
    for number, frame in skim_video(place, wanted) if is_video else enumerate(open_clip(place)):  # type: ignore[arg-type]
        if frame.time_s >= wanted.stop_s and not is_video:  # A video stops by itself, and tells what it has lost.
            return
        if frame.time_s >= wanted.start_s and last != (last := wanted.step_of(frame.time_s)):
            yield number, frame
