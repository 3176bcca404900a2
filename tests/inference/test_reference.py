"""A reference face through `predict` and Python, with the model in the package."""

import csv
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scenes import EMPTY, SIDE, call, person, scores_of

import fer_tf
from fer_tf import predict
from fer_tf.errors import UserError
from fer_tf.inference.measuring import Measuring
from fer_tf.inference.recognizer import Recognizer
from fer_tf.media import Frame, write_video


@pytest.fixture(scope="module")
def recognizer():
    return fer_tf.load()


def test_in_a_group_only_the_person_is_corrected(recognizer):
    group = np.hstack([person(who, "happiness", 5) for who in range(3)])
    plain = recognizer.predict(group)
    assert [face.referenced for face in plain] == [None] * 3
    for who in range(3):
        faces = recognizer.predict(group, reference=person(who))
        expected = [face.box[0] // SIDE == who for face in faces]
        assert [face.referenced for face in faces] == expected
        assert (scores_of(faces) != scores_of(plain)).any(1).tolist() == expected


def test_a_group_without_the_person_is_left_as_it_is(recognizer):
    faces = recognizer.predict(np.hstack([person(0), person(1)]), reference=person(2))
    assert [face.referenced for face in faces] == [False, False]


@pytest.mark.parametrize("cropped", [False, True])
def test_the_reference_itself_is_neutral_whatever_it_shows(recognizer, cropped):
    smile = person(0, "happiness", 11)
    (face,) = recognizer.predict(smile, reference=smile, cropped=cropped)
    assert (face.label, face.referenced) == ("neutral", True)


@pytest.mark.parametrize("per", ["frame", "clip"])
def test_in_a_video_it_follows_the_person_to_another_tile(recognizer, tmp_path, per):
    write_video(tmp_path / "call.mp4", call([(1, 2), (2, 1)], 6), 6)
    write_video(tmp_path / "rest.mp4", [person(1, moment=n) for n in range(4)], 6)
    faces = list(recognizer.predict_video(tmp_path / "call.mp4", per=per, reference=tmp_path / "rest.mp4"))
    assert len(faces) == {"frame": 24, "clip": 4}[per]
    assert [face.referenced for face in faces] == [face.box[0] // SIDE == (face.time_s > 0.9) for face in faces]


@pytest.mark.parametrize("per", ["frame", "clip"])
def test_a_model_that_reads_motion_takes_a_photo_as_the_reference(runs, tmp_path, per):
    write_video(tmp_path / "a.mp4", [person(0)] * 8, 12)
    faces = list(fer_tf.load(runs("two-stream").folder).predict_video(tmp_path / "a.mp4", per=per, reference=person(0)))
    assert {(face.label, face.referenced) for face in faces} == {("neutral", True)}


def test_a_four_channel_model_measures_the_person_alone_and_alike_in_photos_and_frames(runs):
    recognizer, group = (
        fer_tf.load(runs("four-channel").folder),
        np.hstack([person(who, "happiness", 5) for who in (0, 1)]),
    )
    plain, rest = recognizer.predict(group), recognizer.reference(person(1))
    faces, other = (recognizer.predict(group, reference=each) for each in (rest, person(1, "surprise", 11)))
    theirs = [face.box[0] >= SIDE for face in faces]
    assert [face.referenced for face in faces] == theirs and rest.rests is None
    for unlike in (plain, other):
        assert (np.abs(scores_of(faces) - scores_of(unlike)).max(1) > 1e-5).tolist() == theirs
    (frame,) = recognizer.predict_frames([Frame(0.0, group.copy)], reference=rest)
    np.testing.assert_allclose(scores_of(frame), scores_of(faces), atol=1e-5)


@pytest.mark.parametrize(("shown", "expected"), [([0, 0, 0, 0], [0.6, 0.4]), ([0, 0, 1, 1], [0.63, 0.37])])
def test_a_references_mean_scores_count_as_far_as_its_frames_differ(shown, expected):
    table = np.array([[0.7, 0.3], [0.2, 0.8], [0.6, 0.4]])
    plain = SimpleNamespace(score_measured=lambda faces, reference: table[faces])
    np.testing.assert_allclose(Measuring.of([np.array(shown)], plain).score_faces([2])[0], expected, atol=0.005)


def test_the_rows_say_whom_it_corrected_and_the_command_if_it_was_nobody(recognizer, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(fer_tf, "load", lambda model: recognizer)
    monkeypatch.chdir(tmp_path)
    for name, pixels in {"pair": np.hstack([person(0), person(1)]), "0": person(0), "2": person(2)}.items():
        Image.fromarray(pixels).save(f"{name}.png")
    for words, expected in {
        "": ["", ""],
        "--reference 0.png": ["False", "True"],
        "--reference 2.png": ["False"] * 2,
    }.items():
        predict.main(["pair.png", *words.split()])
        out, err = capfd.readouterr()
        assert sorted(row["referenced"] for row in csv.DictReader(out.splitlines())) == expected
        assert ("none was corrected" in err) == ("2.png" in words)
    with pytest.raises(SystemExit, match=r"3\.png does not exist"):
        predict.main(["pair.png", "--reference", "3.png"])


def test_a_reference_that_cannot_serve_is_refused_with_the_cause(recognizer, tmp_path):
    for resting, cause in (
        (EMPTY, "shows no face"),
        (b"junk", "cannot be read"),
        (tmp_path / "a.mp4", "cannot be read"),
    ):
        with pytest.raises(UserError, match=cause):
            recognizer.predict(person(0), reference=resting)
    other = Recognizer(SimpleNamespace(record=replace(recognizer.record, classes=["joy", "pain"])))
    with pytest.raises(UserError, match="no class named neutral"):
        other.predict(person(0), reference=person(0))


def test_a_real_smile_against_the_same_persons_neutral_photo(recognizer, real_data):
    neutral, smiling = (real_data / "london" / kind / "007.jpg" for kind in ("neutral", "smiling"))
    (face,) = recognizer.predict(smiling, reference=neutral)
    assert (face.label, face.referenced) == ("happiness", True)
