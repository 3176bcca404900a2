"""Videos that are mirrored, HDR, spliced or damaged, and sound ones that only look damaged."""

import re
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from pictures import UPRIGHT

from fer_tf.errors import UnreadableMedia
from fer_tf.media import read_video, video_writer

PICTURE = np.asarray(UPRIGHT.resize((96, 64)))
STEADY = np.arange(150) / 25
KINDS = [
    ("a.mkv", "libx264"),
    ("a.webm", "libvpx"),
    ("a.avi", "mpeg4"),
    ("a.flv", "flv"),
    ("a.mp4", "libx264"),
    ("a.mov", "mpeg4"),
    ("a.wmv", "wmv2"),
]


def difference(first, second):
    return np.abs(np.float32(first) - second).mean()


def add_sound(container, seconds):
    sound = container.add_stream("aac" if container.format.name != "webm" else "libopus", 48_000, layout="mono")
    silence = av.AudioFrame.from_ndarray(np.zeros((1, int(48_000 * seconds)), np.float32), "fltp", "mono")
    silence.sample_rate, silence.pts = 48_000, 0
    return [*sound.encode(silence), *sound.encode()]


def film(path, codec, times=STEADY, picture=PICTURE, sound_s=0, prepare=lambda stream: None):
    mp4, matroska = {"movflags": "faststart"}, {"cluster_time_limit": "400"}
    options = {".mp4": mp4, ".mov": mp4, ".mkv": matroska, ".webm": matroska, ".wmv": {"packet_size": "100"}}
    with av.open(str(path), "w", options=options.get(path.suffix)) as container:
        stream = container.add_stream(codec, 25, {"g": "10"}, width=picture.shape[1], height=picture.shape[0])
        stream.codec_context.thread_count = 1  # libvpx's threads spin on a busy machine.
        prepare(stream)
        packets = add_sound(container, sound_s) if sound_s else []
        for index, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.roll(picture, 3 * index, 1), format="rgb24")
            frame.pts, frame.time_base = round(time * 25), Fraction(1, 25)
            packets += stream.encode(frame)
        container.mux(sorted([*packets, *stream.encode()], key=lambda packet: float(packet.dts * packet.time_base)))
    return path


def splice(path, *parts):
    """Join (file, packets to skip) pairs without decoding them, as a browser's recorder does."""
    with av.open(str(path), "w") as joined:
        stream, count = None, 0
        for part, skip in parts:
            with av.open(str(part)) as source:
                stream = stream or joined.add_stream_from_template(source.streams.video[0])
                for packet in [packet for packet in source.demux(video=0) if packet.size][skip:]:
                    packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 25), 1
                    packet.pts = packet.dts = count
                    joined.mux(packet)
                    count += 1
    return path


def salvaged(path):
    """The times of the frames, and the first and last time that the message names."""
    times = []
    with pytest.raises(UnreadableMedia, match="missing") as raised:
        times.extend(frame.time_s for frame in read_video(path))
    named = re.findall(r"\d+\.\d+", str(raised.value))
    return np.array(times), float(named[0]), float(named[-1])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_all_eight_display_matrices(tmp_path, turns, flip, name):
    stored = np.ascontiguousarray(np.rot90(PICTURE[:, ::-1] if flip else PICTURE, -turns))
    path = film(
        tmp_path / name, "libx264", [0], stored, prepare=lambda video: video.set_display_rotation(90 * turns, flip)
    )
    assert difference(next(read_video(path)).rgb(), PICTURE) < 8


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.mkv", "mpeg4"), ("a.avi", "mpeg4")])
def test_a_late_start_gives_every_frame_from_the_first_key_frame(tmp_path, name, codec):
    whole = film(tmp_path / name, codec, STEADY[:30])
    frames = list(read_video(splice(tmp_path / f"late-{name}", (whole, 4))))
    np.testing.assert_allclose([frame.time_s for frame in frames], STEADY[:20], atol=1e-6)
    np.testing.assert_array_equal([frame.rgb() for frame in frames], [frame.rgb() for frame in read_video(whole)][10:])


def test_a_change_of_size_is_read_and_written_undistorted(tmp_path):
    wide = film(tmp_path / "wide.webm", "libvpx", STEADY[:3])
    tall = film(tmp_path / "tall.webm", "libvpx", STEADY[:3], PICTURE[:, 32:64])
    frames = list(read_video(splice(tmp_path / "a.webm", (wide, 0), (tall, 0))))
    np.testing.assert_allclose([frame.time_s for frame in frames], STEADY[:6], atol=1e-6)
    with video_writer(tmp_path / "out.mp4") as write:
        for frame in frames:
            write(frame.time_s, frame.rgb())
    fitted = list(read_video(tmp_path / "out.mp4"))[3].rgb()
    assert difference(fitted, np.pad(PICTURE[:, 32:64], [(0, 0), (32, 32), (0, 0)])) < 6


def test_the_shape_of_the_pixels_may_change_with_the_size(tmp_path):
    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    square = film(tmp_path / "a.ts", "libx264", STEADY[:20])
    squeezed = film(tmp_path / "b.ts", "libx264", STEADY[:20], PICTURE[:, ::2], prepare=squeeze)
    square.write_bytes(square.read_bytes() + squeezed.read_bytes())
    assert [frame.rgb().shape for frame in read_video(square)] == [PICTURE.shape] * 40


@pytest.mark.parametrize("sound_s", [0, 6])
@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_cut_off_video_names_its_lost_end(tmp_path, name, codec, sound_s):
    path = film(tmp_path / name, codec, sound_s=sound_s)
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux(video=0)][142] + 20
    path.write_bytes(path.read_bytes()[:cut])
    times, start, stop = salvaged(path)
    assert len(times) >= 141 and (start, stop) == pytest.approx((5.7, 6), abs=0.15)


@pytest.mark.parametrize("sound_s", [0, 8])
@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("a.ts", "libx264")])
def test_a_hole_is_named_and_the_frames_after_it_keep_their_times(tmp_path, name, codec, sound_s):
    path = film(tmp_path / name, codec, sound_s=sound_s)
    whole = list(read_video(path))
    with av.open(str(path)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content = bytearray(path.read_bytes())
    content[places[53] : places[87]] = bytes(places[87] - places[53])
    path.write_bytes(content)
    times, start, stop = salvaged(path)
    assert (start, stop) == pytest.approx((2.1, 3.6), abs=0.35)
    np.testing.assert_allclose([*times[:50], *times[-50:]], [frame.time_s for frame in whole[:50] + whole[-50:]])
    frames = read_video(path)
    np.testing.assert_array_equal([next(frames) for _ in times][-1].rgb(), whole[-1].rgb())


@pytest.mark.parametrize(("name", "codec", "filled"), [("a.mp4", "libx264", True), ("a.webm", "libvpx", False)])
def test_a_hole_within_frames_neither_shifts_the_clock_nor_goes_unnamed(tmp_path, name, codec, filled):
    path = film(tmp_path / name, codec, picture=np.asarray(UPRIGHT.resize((192, 128))))
    whole = path.read_bytes()
    first, last = len(whole) * 3 // 10, len(whole) * 6 // 10
    path.write_bytes(whole[:first] + bytes(last - first) * filled + whole[last:])
    times, start, stop = salvaged(path)
    assert times[-1] == 5.96 and (start, stop) == pytest.approx((1.6, 3.6), abs=0.45)


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_losing_only_the_last_frame_does_not_cost_the_clip(tmp_path, name, codec):
    path = film(tmp_path / name, codec, STEADY[:21])
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux(video=0)][20]
    path.write_bytes(path.read_bytes()[: cut + 100])
    assert len(list(read_video(path))) in (20, 21)  # What is left of it may decode.


@pytest.mark.parametrize("sound_s", [0, 14])
@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("a.ts", "libx264")])
def test_still_gaps_and_longer_sound_are_no_damage(tmp_path, name, codec, sound_s):
    times = [0, 0.04, 0.08, 3, 3.04, 3.2, 3.24, 3.28, 7, 7.04, 11]
    path = film(tmp_path / name, codec, times, sound_s=sound_s)
    assert len(list(read_video(path))) == len(times)


def test_a_last_picture_that_is_held_is_no_damage(tmp_path):
    path = film(tmp_path / "a.webm", "libvpx", STEADY[:25])
    length = struct.pack(">d", 1000)
    assert path.read_bytes().count(length) == 1
    path.write_bytes(path.read_bytes().replace(length, struct.pack(">d", 9000)))
    assert len(list(read_video(path))) == 25


@pytest.mark.parametrize("marked", [True, False])
def test_cover_art_is_no_video(tmp_path, marked):
    def as_cover(stream):
        stream.codec_context.pix_fmt = "yuvj420p"
        if marked:
            stream.disposition = Disposition.attached_pic

    with pytest.raises(UnreadableMedia, match="no video stream"):
        next(read_video(film(tmp_path / "song.mp4", "mjpeg", [0], sound_s=1, prepare=as_cover)))


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_shows_the_colours_it_was_made_from_and_keeps_its_highlights(tmp_path, transfer):
    colours = np.array([[200, 150, 120], [90, 60, 45], [40, 160, 70], [128] * 3, [280] * 3, [380] * 3])
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * (colours / 255) ** 2.4 @ np.transpose(to_bt2020)
    if transfer == "smpte2084":
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[:, None] ** (-1 / 6)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    bars = av.VideoFrame.from_ndarray(np.uint16(65535 * signal)[None].repeat(16, 0).repeat(16, 1), format="rgb48le")
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        options = {"color_trc": transfer, "color_primaries": "bt2020", "colorspace": "bt2020nc", "qp": "1"}
        stream = container.add_stream("libx264", 25, options, width=96, height=16, pix_fmt="yuv420p10le")
        frame = bars.reformat(format="yuv420p10le", dst_colorspace="bt2020", dst_color_range="MPEG")
        container.mux([*stream.encode(frame), *stream.encode()])
    shown = next(read_video(tmp_path / "a.mp4")).rgb()[8, 8::16]
    np.testing.assert_allclose(shown[:4], colours[:4], atol=4)
    assert 235 < shown[4, 0] < shown[5, 0] < 255
