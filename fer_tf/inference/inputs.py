"""From the words on a command line to photos, videos and cameras."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fer_tf.datasets.walk import find_files
from fer_tf.errors import UserError
from fer_tf.media import FrameFolder, is_image, is_video, timing

log = logging.getLogger(__name__)

ANNOTATION = re.compile(r"(.+)\.(?:annotated\.(?:jpg|png|mp4)|timeline\.png)", re.S)


class Input(NamedTuple):
    source: str
    place: Path | FrameFolder | int  # A file, a clip as frames, or a camera's number.
    name: Path  # For its annotations: its path within the folder that was given.

    @property
    def is_camera(self) -> bool:
        return isinstance(self.place, int)

    @property
    def is_photo(self) -> bool:
        return (
            isinstance(self.place, Path) and is_image(self.place) and not timing(self.place)
        )  # A PNG may be animated.


class _FramesWithoutAnnotations(FrameFolder):
    def files(self) -> list[Path]:
        return [file for file in super().files() if not ANNOTATION.fullmatch(file.name)]


def find_inputs(words: Sequence[str], fps: float | None = None) -> list[Input]:
    """All are looked for before any is read, so that a typing mistake costs no time.

    With `fps`, each is a folder that holds one clip, as numbered frames at that rate.
    """
    if fps is not None:
        return [_clip_of_frames(word, fps) for word in words]
    found = [each for word in words for each in _inputs(word)]
    stems = {each.name.stem for each in found}
    inputs = [each for each in found if not _is_stray_annotation(each, words, stems)]
    if not inputs:
        raise UserError(f"There are only annotations in {', '.join(words)}. To score one, give the file itself.")
    if len(inputs) < len(found):
        log.info("Annotations left out (*.annotated.*, *.timeline.png): %d.", len(found) - len(inputs))
    return inputs


def _inputs(word: str) -> list[Input]:
    path = Path(word).expanduser()
    if path.is_dir():
        files = [file for file in find_files(path) if is_image(file) or is_video(file)]
        if not files:
            raise UserError(f"There is no photo or video in {path}.")
        return [Input(str(file), file, file.relative_to(path)) for file in files]
    if path.exists():
        return [Input(word, path, Path(path.name))]
    if camera := re.fullmatch(r"camera(?::(\d+))?", word, re.IGNORECASE):
        return [Input(word, int(camera[1] or 0), Path("camera"))]
    raise UserError(f"{word} does not exist. Give photos, videos, folders, or camera:0.")


def _is_stray_annotation(each: Input, words: Sequence[str], stems: set[str]) -> bool:
    """One that was found in a folder, or that came along with its original, as from a shell's `*`."""
    if not (match := ANNOTATION.fullmatch(each.name.name)):
        return False
    return each.source not in words or bool({match[1], re.sub(r"(\.partial)?(-\d+)?$", "", match[1])} & stems)


def _clip_of_frames(word: str, fps: float) -> Input:
    if not 0 < fps < 10_000:
        raise UserError(f"--fps must be a frame rate above zero; got {fps}.")
    path, purpose = Path(word).expanduser(), "--fps gives the rate of a folder of numbered frames"
    remedy = "Leave it out for photos, videos and cameras: every frame is scored, at its own time."
    if not path.is_dir():
        raise UserError(f"{purpose}, and {word} is not a folder. {remedy}")
    if videos := [file for file in sorted(path.iterdir()) if is_video(file) and not ANNOTATION.fullmatch(file.name)]:
        raise UserError(f"{purpose}, and {word} holds the video {videos[0].name}. {remedy}")
    frames = _FramesWithoutAnnotations(path, fps)
    if not frames.files():
        raise UserError(f"{purpose}, and none lie directly in {word}. Give each clip's own folder, or leave it out.")
    return Input(word, frames, Path(path.resolve().name))
