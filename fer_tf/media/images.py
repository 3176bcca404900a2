"""Photos, through Pillow."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from fer_tf.errors import UnreadableMedia
from fer_tf.media.frame import MAX_PIXELS, check_size

OFTEN_ANIMATED = {".apng", ".gif", ".webp"}
SELDOM_ANIMATED = {".avif", ".png"}
NEVER_ANIMATED = {".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpeg", ".jpg", ".pgm", ".ppm", ".tif", ".tiff"}
IMAGE_SUFFIXES = OFTEN_ANIMATED | SELDOM_ANIMATED | NEVER_ANIMATED
# Cameras store 10, 12 or 14 bits in 16 without saying so. The least depth that holds every value is taken.
DEPTHS = (8, 10, 12, 14, 16)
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

Photo = str | Path | bytes | bytearray | memoryview | BinaryIO | Image.Image | np.ndarray

_warning_filters = threading.Lock()  # They belong to the process, and threads would restore each other's.


def is_image(path: PurePath) -> bool:
    """For sorting many files: by the name, but for a look into the kinds that are often animated."""
    suffix = path.suffix.lower()
    named = suffix in IMAGE_SUFFIXES and not path.name.startswith(".")
    return named and not (suffix in OFTEN_ANIMATED and isinstance(path, Path) and is_animation(path))


def is_animation(path: Path) -> bool:
    """The further pictures in a JPEG, HEIC or TIFF are previews, depth maps or pages, so they make none."""
    if path.suffix.lower() in OFTEN_ANIMATED | SELDOM_ANIMATED:
        with suppress(UnreadableMedia, OSError), path.open("rb") as file:
            if file.read(16)[8:] in (b"WEBPVP8 ", b"WEBPVP8L"):  # A plain WebP, which Pillow would read whole.
                return False
            with open_image(file) as image:
                return image.format in ("AVIF", "GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)
    return False


def to_rgb(photo: Photo) -> np.ndarray:
    """Any form of photo as uint8 [H, W, 3], RGB."""
    if isinstance(photo, str | Path):
        return read_image(Path(photo).expanduser())
    if isinstance(photo, io.TextIOBase):
        raise ValueError('The file is open as text. Open it with mode "rb".')
    if hasattr(photo, "read"):
        with suppress(AttributeError, OSError):  # A pipe or a download cannot be rewound.
            photo.seek(0)  # type: ignore[union-attr]
        photo = photo.read()
    if isinstance(photo, bytes | bytearray) or (isinstance(photo, memoryview) and photo.ndim == 1):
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
    with open_image(file) as image:
        sixteen_bit_colour = image.mode.startswith("RGB") and any(";16" in str(tile[3]) for tile in image.tile)
        rgb = _upright_rgb(image)
        if sixteen_bit_colour and image.format in ("PNG", "TIFF") and rgb.max() < 2 ** (DEPTHS[-2] - 8):
            return np.asarray(_upright(_from_all_bits(file), image))
        return rgb


@contextmanager
def open_image(file: Path | BinaryIO) -> Iterator[ImageFile.ImageFile]:
    """An image within the size limit. Any failure to decode it becomes an UnreadableMedia."""
    try:
        with _identify(file) as image:
            check_size(*image.size)
            yield image
    except Image.DecompressionBombError as error:
        limit = min(MAX_PIXELS, 2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXELS))
        raise UnreadableMedia(f"the picture is over the limit of {limit / 10**6:g} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError, struct.error) as error:
        raise UnreadableMedia(str(error).strip()) from error


def _identify(file: Path | BinaryIO) -> ImageFile.ImageFile:
    with (
        suppress(Image.UnidentifiedImageError),
        _warning_filters,
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),  # Our limit is lower.
    ):
        return Image.open(file)
    from pillow_heif import HeifImageFile  # Only now, so that start-up does not pay for it.

    try:
        return HeifImageFile(io.BytesIO(_content(file)))  # It turns the picture upright, and resets the EXIF tag.
    except SyntaxError as error:
        raise UnreadableMedia("not an image in a known format") from error


def _content(file: Path | BinaryIO) -> bytes:
    if isinstance(file, Path):
        return file.read_bytes()
    file.seek(0)
    return file.read()


def _from_all_bits(file: Path | BinaryIO) -> Image.Image:
    """Of 16-bit colour, Pillow keeps the high bytes alone."""
    import cv2

    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    bgr = cv2.imdecode(np.frombuffer(_content(file), np.uint8), flags)
    if bgr is None:
        raise UnreadableMedia("its 16-bit colour cannot be decoded")
    return _eight_bit(bgr[..., ::-1])


def _eight_bit(pixels: np.ndarray) -> Image.Image:
    used = int(pixels.max()).bit_length()
    depth = next((depth for depth in DEPTHS if depth >= used), used)
    return Image.fromarray((pixels.clip(0) >> (depth - 8)).astype(np.uint8))


def _upright_rgb(image: Image.Image) -> np.ndarray:
    for key in ("xmp", "XML:com.adobe.xmp"):  # Browsers and our exports take the orientation from EXIF alone.
        image.info.pop(key, None)
    image.load()
    image = _upright(image, image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255 instead of scaling it.
        image = _eight_bit(np.asarray(image))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _upright(image: Image.Image, tagged: Image.Image) -> Image.Image:
    # Not ImageOps.exif_transpose, which rewrites all the tags and fails on any that is mistyped.
    with suppress(KeyError, SyntaxError, struct.error):
        return image.transpose(Image.Transpose[UNDO_ORIENTATION[tagged.getexif()[ORIENTATION_TAG]]])
    return image
