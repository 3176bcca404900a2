"""Stored models rely on the framing that they have learned. These are the answers that release 0.1.0 gave."""

import numpy as np
import pytest
import tensorflow as tf
from tiny import face_clip

import fer_tf
from fer_tf.datasets.demo import portrait
from fer_tf.media import Frame
from fer_tf.vision import detect_faces
from fer_tf.vision.proposals import propose

HEAD = portrait()[101:334, 160:365]


def test_a_face_is_found_in_the_same_place():
    np.testing.assert_allclose(detect_faces(HEAD).boxes, [[13.92, 7.88, 179.32, 225.12]], atol=0.02)


def test_the_last_cell_of_a_level_of_odd_size_proposes_the_same_box():
    boxes = propose(tf.constant(portrait()[60:320:20, 120:380:20]), 12.0)
    np.testing.assert_allclose(boxes, [[4.267, 3.939, 11.99, 14.642]], atol=0.002)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("default-0.1", [0.0, 0.005, 0.0, 0.0, 0.069, 0.905, 0.019, 0.001]),
        ("ravdess-0.1", [0.117, 0.027, 0.615, 0.055, 0.068, 0.015, 0.013, 0.091]),
    ],
)
def test_a_synthetic_clip_gets_the_same_scores(model, expected):
    frames = [Frame(number / 12, rgb.copy) for number, rgb in enumerate(face_clip(0, "happiness"))]
    (face,) = fer_tf.load(model).predict_tracks(frames)
    np.testing.assert_allclose(list(face.probabilities.values()), expected, atol=0.02)
