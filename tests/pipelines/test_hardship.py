import numpy as np
import pytest
import tensorflow as tf
from tiny import tiny_config

from fer_tf.errors import UserError
from fer_tf.nn.layers import Standardise
from fer_tf.pipelines import hardship

SEED = tf.constant([0, 1], tf.int64)
FACES = np.float32(np.random.default_rng(0).integers(40, 215, (1000, 48, 48, 1)))
TARGETS = np.eye(4, dtype=np.float32)[np.arange(1000) % 4]


@pytest.fixture(scope="module")
def changed():
    return hardship.with_hardship({"face": tf.constant(FACES), "target": TARGETS, "clip_target": TARGETS}, SEED)


def test_faces_stay_pictures_and_a_seed_repeats_them(changed):
    faces = changed["face"].numpy()
    assert faces.shape == FACES.shape and faces.min() >= 0 and faces.max() <= 255
    assert np.array_equal(hardship.with_hardship({"face": tf.constant(FACES)}, SEED)["face"], faces)


def test_a_few_targets_are_doubted_and_keep_their_class(changed):
    targets = changed["target"].numpy()
    np.testing.assert_allclose(targets.sum(1), 1, atol=1e-6)
    assert np.array_equal(targets.argmax(1), TARGETS.argmax(1)) and np.array_equal(changed["clip_target"], targets)
    assert 20 < (targets.max(1) < 0.5).sum() == (targets.max(1) < 1).sum() < 60


def test_the_faces_that_are_doubted_are_those_with_a_large_part_covered():
    faces, covered = hardship._covered(tf.constant(FACES), SEED)
    hidden = (np.abs(faces - FACES) > 1).mean((1, 2, 3))
    assert hidden[covered[:, 0] == 1].min() > 0.15 and hidden[covered[:, 0] == 0].max() == 0


def test_a_motion_stream_refuses_it():
    with pytest.raises(UserError, match="not for a motion stream"):
        tiny_config(method="two-stream", augment={"hardship": True})


@pytest.mark.parametrize(("gain", "lift"), [(0.15, 0), (0.5, 100)])
def test_a_standardised_face_is_the_same_at_any_exposure(gain, lift):
    np.testing.assert_allclose(Standardise()(gain * FACES[:8] + lift), Standardise()(FACES[:8]), atol=0.01)
