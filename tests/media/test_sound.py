import av
import numpy as np
import pytest
from scenes import EMPTY, beep_time, write_with_beep

from fer_tf.media import video_writer, write_video


def copy(source, target, start_s):
    with video_writer(target, 10, source, start_s) as write:
        for number in range(15):
            write(number / 10, EMPTY)


@pytest.mark.parametrize(("name", "codec", "rate"), [("a.mp4", "aac", 44_100), ("a.mkv", "pcm_s16le", 8000)])
@pytest.mark.parametrize("start_s", [0, 0.7])
def test_the_sound_keeps_its_place_beside_the_pictures(tmp_path, name, codec, rate, start_s):
    write_with_beep(tmp_path / name, [EMPTY] * 30, 10, 1.2, codec, rate)
    copy(tmp_path / name, tmp_path / "b.mp4", start_s)
    assert beep_time(tmp_path / "b.mp4") == pytest.approx(1.2 - start_s, abs=0.03)
    with av.open(str(tmp_path / "b.mp4")) as container:
        assert container.duration / av.time_base == pytest.approx(1.5, abs=0.1)


def test_a_silent_video_gets_no_sound_track(tmp_path):
    write_video(tmp_path / "a.mp4", [np.zeros_like(EMPTY)] * 20, 10)
    copy(tmp_path / "a.mp4", tmp_path / "b.mp4", 0)
    with av.open(str(tmp_path / "b.mp4")) as container:
        assert not container.streams.audio
