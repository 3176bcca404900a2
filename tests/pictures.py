"""One picture, saved in the ways that people save pictures."""

import io

import cv2
import numpy as np
from PIL import Image

from fer_tf.datasets.demo import portrait

UPRIGHT = Image.fromarray(portrait()).resize((205, 240))
# What a camera stores under each EXIF orientation.
STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


def encoded(image, form="png", **options):
    file = io.BytesIO()
    image.save(file, form, **{"quality": 95} | options)
    return file.getvalue()


def oriented(code, form="jpeg", endian="<"):
    exif = Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = endian, "A camera", code
    return encoded(UPRIGHT.transpose(Image.Transpose[STORED[code]]) if code in STORED else UPRIGHT, form, exif=exif)


def deep(bits, mode, form):
    """So many bits stored in 16."""
    pixels = np.uint16(UPRIGHT.convert(mode)) << (bits - 8)
    return cv2.imencode(f".{form}", pixels if mode == "L" else pixels[..., [2, 1, 0, 3][: len(mode)]])[1].tobytes()


FORMS = {
    "png": encoded(UPRIGHT),
    "jpeg": encoded(UPRIGHT, "jpeg"),
    "progressive": encoded(UPRIGHT, "jpeg", progressive=True),
    "cmyk": encoded(UPRIGHT.convert("CMYK"), "jpeg"),
    "grey jpeg": encoded(UPRIGHT.convert("L"), "jpeg"),
    "rgba": encoded(UPRIGHT.convert("RGBA")),
    "grey with alpha": encoded(UPRIGHT.convert("LA")),
    "palette": encoded(UPRIGHT.quantize()),
    "16-bit": encoded(Image.fromarray(np.asarray(UPRIGHT.convert("L")) * np.uint16(257))),
    "png turned": oriented(6, "png"),
    "big-endian": oriented(8, endian=">"),
    **{f"orientation {code}": oriented(code) for code in range(1, 10)},
}
