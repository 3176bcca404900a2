"""Photos and animations in the forms that phones, lab cameras and programs give."""

import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from pictures import FORMS, STORED, UPRIGHT, deep, encoded
from PIL import Image
from pillow_heif import from_pillow

from fer_tf.errors import UnreadableMedia
from fer_tf.media import is_image, is_video, read_frames, timing, to_rgb

POSES = [UPRIGHT.convert("L").rotate(angle).convert("RGB") for angle in (0, 20, 40, 60)]


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


@pytest.mark.parametrize("code", range(1, 9))
def test_heic_is_turned_upright_once(tmp_path, code):
    exif = Image.Exif()
    exif[0x0112] = code
    stored = UPRIGHT.transpose(Image.Transpose[STORED[code]]) if code in STORED else UPRIGHT
    from_pillow(stored).save(path := tmp_path / "a.HEIC", quality=90, exif=exif.tobytes())
    assert is_image(path) and np.abs(np.float32(to_rgb(path)) - UPRIGHT).mean() < 4
    np.testing.assert_array_equal(to_rgb(path), to_rgb(path.read_bytes()))


def test_start_up_does_not_load_the_heic_decoder():
    subprocess.run(
        [sys.executable, "-c", "import sys, fer_tf.media; assert 'pillow_heif' not in sys.modules"], check=True
    )


@pytest.mark.parametrize("form", ["png", "tif"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_fewer_bits_stored_in_16_fill_the_range(bits, mode, form):
    np.testing.assert_array_equal(to_rgb(deep(bits, mode, form)), UPRIGHT.convert(mode).convert("RGB"))


def test_deep_colour_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    png, tiff = deep(12, "RGB", "png"), deep(12, "RGB", "tif")
    planar_tag = struct.pack("<HHIH", 0x011C, 3, 1, 1)  # It holds the default, so it can make room.
    png = png[:33] + chunk(b"eXIf", exif.tobytes()[6:]) + png[33:]
    for data in (png, tiff.replace(planar_tag, struct.pack("<HHIH", 0x0112, 3, 1, 6))):
        np.testing.assert_array_equal(to_rgb(data), np.rot90(UPRIGHT, -1))


def test_open_files_and_buffers_are_read_as_their_bytes(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(data := encoded(UPRIGHT.resize((20, 24)), "jpeg"))
    (just_written := io.BytesIO()).write(data)
    source, sink = os.pipe()
    os.write(sink, data), os.close(sink)
    with path.open("rb") as file, os.fdopen(source, "rb") as pipe, path.open() as text:
        for photo in (file, file, pipe, just_written, bytearray(data), memoryview(data)):
            np.testing.assert_array_equal(to_rgb(photo), to_rgb(data))
        with pytest.raises(ValueError, match='mode "rb"'):
            to_rgb(text)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [10_000, 20_000])
def test_a_huge_photo_gets_our_refusal_alone(side):
    png = FORMS["png"]
    huge = png[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + png[24:29]) + png[33:]
    with pytest.raises(UnreadableMedia, match="limit of 80 megapixels"):
        to_rgb(huge)
    with pytest.raises((Image.DecompressionBombWarning, Image.DecompressionBombError)):  # Pillow's guard is intact.
        Image.open(io.BytesIO(huge))


@pytest.mark.parametrize("suffix", ["GIF", "webp", "apng", "png"])
def test_an_animation_is_a_video(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    POSES[0].save(path, save_all=True, append_images=POSES[1:], duration=[50, 300, 0, 50], lossless=True)
    frames = list(read_frames(path))
    assert [frame.time_s for frame in frames] == [0, 0.05, 0.35, 0.45] and timing(path) == (8, 0.5)
    np.testing.assert_array_equal([frame.rgb() for frame in frames], POSES)
    assert (is_video(path), is_image(path)) == (suffix != "png", suffix == "png")


@pytest.mark.parametrize(("name", "form", "more"), [("a.gif", "gif", 0), ("a.webp", "webp", 0), ("a.jpg", "mpo", 1)])
def test_one_frame_or_a_phones_second_picture_stays_a_photo(tmp_path, name, form, more):
    POSES[0].save(path := tmp_path / name, form, save_all=True, append_images=POSES[1 : 1 + more])
    assert is_image(path) and not is_video(path) and timing(path) is None and len(list(read_frames(path))) == 1


def test_a_cut_off_animation_gives_its_frames_and_then_names_the_loss(tmp_path):
    whole = encoded(POSES[0], "gif", save_all=True, append_images=POSES[1:], duration=100)
    (path := tmp_path / "a.gif").write_bytes(whole[:-2000])
    frames = []
    with pytest.raises(UnreadableMedia, match=r"after 0\.3 s is missing"):
        frames.extend(read_frames(path))
    assert len(frames) == 3
