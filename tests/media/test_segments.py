from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from fer_tf.errors import UnreadableMedia
from fer_tf.media import Frame, Segment
from fer_tf.media.segments import cut, overlap_test, passes

FPS = 10


def segment(first, stop):
    return Segment(Path("a.mp4"), first / FPS, stop / FPS, FPS)


def reader(numbers, fault=None):
    def read():
        read.calls += 1
        yield from (Frame(number / FPS, lambda number=number: number) for number in numbers)
        if fault:
            raise UnreadableMedia(fault)

    read.calls = 0
    return read


def test_any_segments_get_their_own_frames_even_after_one_is_abandoned():
    for rng in map(np.random.default_rng, range(30)):
        spans = {
            segment(a, a + n): range(a, a + n)
            for a, n in zip(rng.integers(0, 700, 12), rng.integers(1, 300, 12), strict=True)
        }
        read, done = reader(range(1000)), []
        for each in passes(spans):
            for part, frames in zip(each, cut(read, each), strict=True):
                taken = list(islice(frames, most := rng.choice([2, 999])))
                assert [frame.rgb() for frame in taken] == list(spans[part][:most])
                np.testing.assert_allclose([frame.time_s for frame in taken], np.arange(len(taken)) / FPS)
                done.append(part)
        assert set(done) == set(spans) and read.calls == len(passes(spans))


def test_short_overlaps_take_one_pass_and_a_long_one_another():
    assert len(passes(segment(first, first + 40) for first in range(0, 900, 5))) == 1
    assert len(passes([segment(0, 900), segment(10, 20), segment(30, 40)])) == 2


def test_damage_costs_only_the_segments_that_it_touches():
    numbers, parts = [*range(20), *range(40, 60)], [segment(0, 20), segment(15, 45), segment(45, 60), segment(55, 70)]
    found = []
    for frames in cut(reader(numbers, "2.0 to 4.0 s is missing"), parts):
        try:
            found.append(len(list(frames)))
        except UnreadableMedia as error:
            found.append(str(error))
    assert found == [20, "2.0 to 4.0 s is missing", 15, "2.0 to 4.0 s is missing"]
    assert [len(list(frames)) for frames in cut(reader(numbers), parts)] == [20, 10, 15, 5]  # A screen recording.
    with pytest.raises(UnreadableMedia, match="no frames"):
        list(next(cut(reader(numbers), [segment(80, 90)])))


def test_overlap_is_shared_time_in_one_recording():
    for rng in map(np.random.default_rng, range(30)):
        *held, other = (segment(a, a + n) for a, n in rng.integers(1, [60, 15], (5, 2)))
        expected = any(each.start_s < other.end_s and other.start_s < each.end_s for each in held)
        assert overlap_test(held)(other) == expected
        assert not overlap_test(held)(Segment(Path("b.mp4"), 0, 99, FPS))
