"""A few frames a second are the very frames that reading everything gives."""

from functools import partial

import av
import numpy as np
import pytest

from fer_tf.errors import UnreadableMedia
from fer_tf.media import read_video
from fer_tf.media.sampling import sample_clip
from fer_tf.media.skimming import Wanted
from fer_tf.vision.clip import tick

KINDS = {
    "a.mp4": ("libx264", {"g": "25", "bf": "3", "b_strategy": "0"}),
    "open.mkv": ("libx264", {"x264-params": "keyint=25:open-gop=1:b-adapt=0"}),
    "a.ts": ("libx264", {"g": "25"}),
    "a.webm": ("libvpx", {"g": "25"}),
    "a.avi": ("mpeg4", {"bf": "2"}),
}


def write(path):
    codec, options = KINDS[path.name]
    pattern = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 30, options, width=64, height=64)
        for number in range(120):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(pattern, number, 1), format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", KINDS)
def test_at_any_rate_and_in_any_range(tmp_path, name):
    path, random = write(tmp_path / name), np.random.default_rng(0)
    everything = [(number, frame.time_s, frame.rgb().tobytes()) for number, frame in enumerate(read_video(path))]
    for rate, start, length in zip(
        [0.4, 3, 5, 7, 50] * 3, random.uniform(-1, 4, 15), random.uniform(0, 5, 15), strict=True
    ):
        wanted, expected = Wanted(partial(tick, fps=rate), max(start, 0), max(start, 0) + length), {}
        for each in everything:
            if wanted.start_s <= each[1] < wanted.stop_s:
                expected.setdefault(wanted.step_of(each[1]), each)
        found = [(number, frame.time_s, frame.rgb().tobytes()) for number, frame in sample_clip(path, wanted)]
        assert found == list(expected.values())


def test_a_cut_off_video_is_reported_unless_the_range_ends_before_the_cut(tmp_path):
    whole = (path := write(tmp_path / "open.mkv")).read_bytes()
    path.write_bytes(whole[: len(whole) * 7 // 10])
    assert len(list(sample_clip(path, Wanted(partial(tick, fps=5), 0, 1)))) == 5
    with pytest.raises(UnreadableMedia, match="cut off"):
        list(sample_clip(path, Wanted(partial(tick, fps=5))))
