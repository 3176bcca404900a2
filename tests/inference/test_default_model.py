"""What the card of the `default` model promises, on the portrait and on real faces."""

import pytest
from PIL import Image

import fer_tf
from benchmarks.faces import hard_kinds
from fer_tf.datasets.demo import portrait


@pytest.fixture(scope="module")
def recognizer():
    return fer_tf.load()


def answers(recognizer, photo):
    return {kind: recognizer.predict(picture)[0] for kind, (picture, _) in hard_kinds(photo).items()}


def test_light_and_turns_change_no_answer_and_a_mask_takes_its_confidence(recognizer):
    faces = answers(recognizer, Image.fromarray(portrait()))
    assert faces.pop("masked").confidence < 0.7
    assert {face.label for face in faces.values()} == {"neutral"}


def test_a_real_smile_is_named_in_any_light(recognizer, real_data):
    faces = answers(recognizer, Image.open(real_data / "london/smiling/007.jpg"))
    assert faces.pop("masked").confidence < 0.7 < faces["as taken"].confidence
    assert {face.label for face in faces.values()} == {"happiness"}


def test_speech_is_not_surprise(recognizer, real_data):
    labels = [face.label for clip in (real_data / "cremad").glob("*.flv") for face in recognizer.predict_video(clip)]
    assert len(labels) == 379 and labels.count("surprise") < 0.07 * len(labels)
