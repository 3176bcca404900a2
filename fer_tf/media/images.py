"""Photos, through Pillow."""

import io
import struct
from contextlib import suppress
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np
from PIL import Image

from fer_tf.errors import UnreadableMedia
from fer_tf.media.frame import check_size

# Pillow cannot read HEIC, but such a photo must be listed as unreadable rather than passed over.
IMAGE_SUFFIXES = frozenset(
    {
        ".avif",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".bmp",
        ".jpeg",
        ".jpg",
        ".pgm",
        ".png",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    }
)
ORIENTATION_TAG = 0x0112
UNDO_ORIENTATION = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}

Photo = str | Path | bytes | Image.Image | np.ndarray


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def to_rgb(photo: Photo) -> np.ndarray:
    """Any form of photo as uint8 [H, W, 3], RGB."""
    if isinstance(photo, str | Path):
        return read_image(Path(photo).expanduser())
    if isinstance(photo, bytes):
        return read_image(io.BytesIO(photo))
    if not isinstance(photo, Image.Image):
        pixels = np.asarray(photo)
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
            raise ValueError(
                f"Expected uint8 pixels as [H, W, 3] RGB, grey or RGBA; got {pixels.dtype} {list(pixels.shape)}."
            )
        if pixels.shape[2:] == (3,):
            check_size(*pixels.shape[1::-1])
            return pixels
        photo = Image.fromarray(pixels)
    check_size(*photo.size)
    return _upright_rgb(photo.copy())


def read_image(file: Path | BinaryIO) -> np.ndarray:
    """The picture as a viewer shows it: uint8 [H, W, 3], RGB."""
    try:
        with Image.open(file) as image:
            check_size(*image.size)
            return _upright_rgb(image)
    except Image.UnidentifiedImageError as error:
        raise UnreadableMedia("not an image in a known format") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableMedia(str(error)) from error


def _upright_rgb(image: Image.Image) -> np.ndarray:
    for key in ("xmp", "XML:com.adobe.xmp"):  # Browsers and our exports take the orientation from EXIF alone.
        image.info.pop(key, None)
    image.load()
    # Not ImageOps.exif_transpose, which rewrites all the tags and fails on any that is mistyped.
    with suppress(KeyError, SyntaxError, struct.error):
        image = image.transpose(Image.Transpose[UNDO_ORIENTATION[image.getexif()[ORIENTATION_TAG]]])
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255 instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
