import numpy as np
import pytest
import tensorflow as tf
from pictures import FORMS, UPRIGHT, deep, encoded
from PIL import Image

from fer_tf.media import to_rgb
from fer_tf.serving.decoding import decode


@pytest.mark.parametrize("form", FORMS)
def test_the_graph_decodes_the_pixels_that_pillow_does(form):
    image, status = decode(FORMS[form])
    assert status == "ok" and image.shape == (240, 205, 3)
    np.testing.assert_array_equal(image, to_rgb(FORMS[form]))


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_the_graph_scales_a_png_by_the_bits_in_use(bits, mode):
    np.testing.assert_array_equal(decode(deep(bits, mode, "png"))[0], UPRIGHT.convert(mode).convert("RGB"))


@pytest.mark.parametrize("data", [b"", b"words", b"\xff\xd8\xff", FORMS["png"][:12], encoded(UPRIGHT, "gif")])
def test_what_is_no_jpeg_or_png_gets_a_status(data):
    assert decode(data)[1] == "unreadable"


def test_an_oversized_image_is_refused_from_its_header():
    jpeg = FORMS["jpeg"]
    size_at = jpeg.index(b"\xff\xc0") + 5
    assert decode(jpeg[:size_at] + b"\xea\x60" * 2 + jpeg[size_at + 4 :])[1] == "too_large"
    assert decode(encoded(Image.new("1", (9000, 9000)))[:100])[1] == "too_large"


def test_damaged_headers_give_a_status_or_the_decoders_error():
    rng, outcomes = np.random.default_rng(0), set()
    for form in ("orientation 6", "png turned") * 60:
        data = bytearray(FORMS[form])
        data[rng.integers(250)] = rng.integers(256)
        try:
            outcomes.add(decode(bytes(data))[1].numpy())
        except tf.errors.InvalidArgumentError as error:
            assert "Decode" in error.message
            outcomes.add("error")
    assert {b"ok", "error"} <= outcomes
