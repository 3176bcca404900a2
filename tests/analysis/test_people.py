import numpy as np
import pytest
from scenes import person

from fer_tf.analysis import people
from fer_tf.analysis.footage import Footage
from fer_tf.analysis.people import people_of
from fer_tf.vision.appearance import APPEARANCE_SHAPE, describe_appearance


def footage_of(tracks, random):
    """Each track is who it looks like, its first frame and its length."""
    looks = 80 * random.random((max(who for who, *_ in tracks) + 1, *APPEARANCE_SHAPE)) ** 8
    faces = sorted((start + n, track) for track, (_, start, length) in enumerate(tracks) for n in range(length))
    frames, numbers = np.transpose(faces)
    sums = [length * (looks[who] + random.normal(0, 1, APPEARANCE_SHAPE)) for who, _, length in tracks]
    return Footage.empty(2)._replace(
        times=np.arange(frames.max() + 1) / 5,
        frames=frames,
        tracks=numbers,
        boxes=np.zeros((len(faces), 4)),
        appearances=np.float32(sums),
    )


def test_one_who_returns_is_the_same_person_and_twins_seen_together_are_two():
    tracks = [(0, 0, 10), (1, 5, 10), (0, 30, 10), (1, 50, 5), (1, 52, 5)]
    *found, first, second = people_of(footage_of(tracks, np.random.default_rng(0)))
    assert found == [0, 1, 0] and {first, second} == {1, 2}


@pytest.mark.parametrize("at_once", [6, 200])
@pytest.mark.parametrize("seed", range(4))
def test_any_comings_and_goings_give_the_right_people_in_order_of_appearance(seed, at_once, monkeypatch):
    monkeypatch.setattr(people, "AT_ONCE", at_once)
    random = np.random.default_rng(seed)
    tracks = [(who, 10 * turn, random.integers(5, 10)) for turn in range(12) for who in random.permutation(5)[:3]]
    truth = [who for who, *_ in tracks]
    assert people_of(footage_of(tracks, random)).tolist() == list(map(list(dict.fromkeys(truth)).index, truth))


@pytest.mark.parametrize("at_once", [4, 200])
@pytest.mark.parametrize("seed", range(4))
def test_however_alike_they_look_nobody_is_in_a_frame_twice(seed, at_once, monkeypatch):
    monkeypatch.setattr(people, "AT_ONCE", at_once)
    random = np.random.default_rng(seed)
    footage = footage_of([(0, start, random.integers(2, 20)) for start in sorted(random.integers(0, 80, 30))], random)
    found = people_of(footage)
    assert len(set(zip(footage.frames, found[footage.tracks], strict=True))) == len(footage.frames)
    assert found.max() < 20


def test_the_work_for_each_track_does_not_grow_with_their_number(monkeypatch):
    monkeypatch.setattr(people, "AT_ONCE", 10)
    sizes, groups = [], people._Groups
    monkeypatch.setattr(people, "_Groups", lambda *parts: sizes.append(len(parts[0])) or groups(*parts))
    strangers = footage_of([(who, 10 * who, 10) for who in range(300)], np.random.default_rng(0))
    assert people_of(strangers).max() == 299 and max(sizes) == 20


@pytest.mark.parametrize(("company", "expected"), [(0, 2), (1, 2), (2, 1)])
def test_two_who_are_somewhat_alike_are_one_person_only_in_a_gathering(company, expected):
    tracks = [(0, 0, 100), (1, 100, 100), *((2 + n, 0, 200) for n in range(company))]
    footage = footage_of(tracks, np.random.default_rng(0))
    footage.appearances[1] += 1.6 * footage.appearances[0]
    assert len(set(people_of(footage)[:2])) == expected


def test_grey_footage_does_not_make_everyone_one_person():
    faces = [np.repeat(person(who)[..., 1:2], 3, 2) for who in (0, 1, 0)]
    looks = [describe_appearance(face, np.float32([[90, 0, 80, 85]]))[0] for face in faces]
    footage = footage_of([(0, 10 * n, 10) for n in range(3)], np.random.default_rng(0))
    assert people_of(footage._replace(appearances=10 * np.float32(looks))).tolist() == [0, 1, 0]
