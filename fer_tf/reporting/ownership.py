"""Which input an annotation belongs to. A mark inside the picture says so, and no other input takes its name."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from fer_tf.files import numbered
from fer_tf.media import FrameFolder


def mark_of(place: Path | FrameFolder | int) -> str:
    """The same for the same file in the same place. A hash, so that a shared picture gives away no path."""
    if isinstance(place, int):
        return f"fer_tf {uuid.uuid4().hex}"  # A camera never shows the same again.
    file = place.files()[0] if isinstance(place, FrameFolder) else place
    stat = file.stat()  # The next memory card has another IMG_0001.JPG at the same path.
    identity = ascii((str(file.resolve()), stat.st_size, stat.st_mtime_ns))
    return f"fer_tf {hashlib.sha256(identity.encode()).hexdigest()[:32]}"


def save_marked(picture: Image.Image, path: Path, mark: str) -> None:
    text = PngInfo()
    text.add_text("comment", mark)
    picture.save(path, quality=92, comment=mark, pnginfo=text)


def publish(drafts: Sequence[Path], stem: Path, mark: str) -> list[Path]:
    """Move each draft to STEM.ITS_NAME, or STEM-2.ITS_NAME and so on. The first draft bears the mark for all."""
    choices = ([Path(f"{each}.{draft.name}") for draft in drafts] for each in numbered(stem))
    paths = next(paths for paths in choices if _bears(paths[0], mark) or _claim(paths))
    for draft, path in zip(drafts, paths, strict=True):
        draft.replace(path)
    return paths


def _bears(path: Path, mark: str) -> bool:
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as picture:
        return picture.info.get("comment") in (mark, mark.encode())
    return False


def _claim(paths: Sequence[Path]) -> bool:
    with suppress(FileExistsError):
        if not any(map(os.path.lexists, paths)):
            paths[0].touch(exist_ok=False)  # Of two runs at once, only one succeeds.
            return True
    return False
