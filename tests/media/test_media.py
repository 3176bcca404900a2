import io
from fractions import Fraction

import av
import numpy as np
import pytest
import trees
from PIL import Image
from tiny import face_clip

from fer_tf.errors import UnreadableMedia
from fer_tf.media import FrameFolder, digest, read_frames, read_image, read_video, video_writer, write_video

PICTURE = np.ascontiguousarray(face_clip(0, "neutral")[0][:120])


def difference(first, second):
    return np.abs(np.float32(first) - second).mean()


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_phone_video_comes_out_upright(tmp_path, degrees):
    stored = np.ascontiguousarray(np.rot90(PICTURE, -degrees // 90))
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, width=stored.shape[1], height=stored.shape[0])
        stream.set_display_rotation(degrees)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(stored, format="rgb24")), *stream.encode()])
    assert difference(next(read_video(tmp_path / "phone.mp4")).rgb(), PICTURE) < 8


def test_anamorphic_xvid_gives_every_frame_undistorted_and_in_order(tmp_path):
    clip = face_clip(0, "surprise")
    trees.write_xvid(tmp_path / "dvd.avi", clip)
    frames = list(read_video(tmp_path / "dvd.avi"))
    np.testing.assert_allclose([frame.time_s for frame in frames], np.arange(len(clip)) / 25, atol=1e-6)
    assert all(difference(frame.rgb(), rgb) < 8 for frame, rgb in zip(frames, clip, strict=True))


@pytest.mark.parametrize("times", [[0, 0.03, 0.1, 0.5, 0.52], [float(n * Fraction(1001, 30000)) for n in range(9)]])
def test_times_are_the_containers(tmp_path, times):
    with video_writer(tmp_path / "take:1.mp4") as write:
        for time in times:
            write(time, PICTURE[:33, :51])
    np.testing.assert_allclose([frame.time_s for frame in read_video(tmp_path / "take:1.mp4")], times, atol=1e-4)


def test_frames_in_a_folder_are_in_numeric_order(tmp_path):
    for number in (10, 9, 100):
        Image.new("L", (2, 2), number).save(tmp_path / f"f{number}.PNG")
    trees.add_junk(tmp_path, "f9.PNG")
    assert [frame.rgb()[0, 0, 0] for frame in read_frames(FrameFolder(tmp_path, 25))] == [9, 10, 100]
    assert digest(FrameFolder(tmp_path, 25)) != digest(FrameFolder(tmp_path, 30))


@pytest.mark.parametrize("name", ["empty.mp4", "text.avi", "empty.jpg", "missing.mp4"])
def test_a_broken_file_is_unreadable(tmp_path, name):
    if "missing" not in name:
        (tmp_path / name).write_bytes(b"words" * ("text" in name))
    with pytest.raises(UnreadableMedia):
        [frame.rgb() for frame in read_frames(tmp_path / name)]


def test_a_photo_past_the_limit_is_refused_from_its_header():
    file = io.BytesIO()
    Image.new("1", (9000, 9000)).save(file, "png")
    with pytest.raises(UnreadableMedia, match="80 megapixels"):
        read_image(io.BytesIO(file.getvalue()[:200]))


def encode(path, codec, count=50, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options, width=160, height=120)
        for n in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(PICTURE, 3 * n, 1), format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mpeg4"), ("a.mkv", "mpeg4"), ("a.flv", "flv")])
def test_a_video_that_is_cut_off_is_unreadable(tmp_path, name, codec):
    path = encode(tmp_path / name, codec)
    assert len(list(read_video(path))) == 50
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableMedia):
        list(read_video(path))


def test_times_rise_through_b_frames_in_avi_and_through_a_restarted_clock(tmp_path):
    joined = tmp_path / "joined.ts"
    joined.write_bytes(2 * encode(tmp_path / "part.ts", "libx264", 25).read_bytes())
    for path in (encode(tmp_path / "a.avi", "libx264", bf="3"), joined):
        np.testing.assert_allclose([frame.time_s for frame in read_video(path)], np.arange(50) / 25, atol=1e-6)


def test_a_mistyped_exif_tag_does_not_stop_the_rotation():
    file, exif = io.BytesIO(), Image.Exif()
    exif.endian, exif[0x0112], exif[0x0128] = "<", 6, 2
    Image.fromarray(PICTURE).save(file, "jpeg", exif=exif)
    assert b"\x28\x01\x03\x00" in file.getvalue()
    assert read_image(io.BytesIO(file.getvalue().replace(b"\x28\x01\x03\x00", b"\x28\x01\x02\x00"))).shape == (
        160,
        120,
        3,
    )


def test_the_same_frames_give_the_same_video(tmp_path):
    paths = [tmp_path / f"{take}.mp4" for take in range(6)]
    for path in paths:
        write_video(path, face_clip(1, "anger"), 25)
    assert len({path.read_bytes() for path in paths}) == 1
