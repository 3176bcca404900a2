import numpy as np
import pytest
import tensorflow as tf
from tiny import tiny_config

from fer_tf.config import Augment
from fer_tf.methods.resolving import resolve
from fer_tf.pipelines.augment import augment
from fer_tf.vision.clip import describe
from fer_tf.vision.windows import cut_windows, scoring_starts, start_range, track_windows, training_starts

PAPER = resolve({"dataset": "x", "preset": "paper"})


@pytest.mark.parametrize(("frames", "trim"), [(1, 0), (12, 0), (17, 2), (30, 5), (70, 7), (400, 10)])
def test_the_paper_drops_five_to_ten_frames_and_fewer_from_a_short_clip(frames, trim):
    assert start_range(tf.constant(frames), PAPER)[0] == trim


def test_without_trimming_a_window_may_start_anywhere():
    first, available = start_range(
        tf.constant(70), resolve({"dataset": "x", "preset": "paper", "sampling": {"trim": False}})
    )
    assert (first, available) == (0, 60)


def test_windows_stay_in_the_clip_at_any_length():
    for frames in range(1, 80):
        scoring = scoring_starts(tf.constant(frames), PAPER).numpy()
        starts = np.r_[scoring, training_starts(tf.constant(frames), PAPER, [0, frames])]
        assert starts.min() >= 0 and starts.max() <= max(frames - 11, 0)
        assert len(set(scoring)) == min(3, max(frames - 10, 1))


def test_a_short_clip_is_padded_with_zero_flow():
    flow = np.ones((3, 4, 4, 2), np.int8) * np.int8([1, 2])
    flow[-1] = 0
    motion = cut_windows({"face": tf.zeros([3, 4, 4, 1], tf.uint8), "flow": flow}, tf.constant([0]), PAPER)["motion"]
    assert motion[0, 0, 0].numpy().tolist() == [1, 2, 1, 2] + [0] * 16


def test_a_track_gives_the_windows_of_its_cached_clip_and_flow_goes_by_timestamp():
    config = tiny_config()
    faces = tf.constant(np.random.default_rng(0).integers(0, 256, (20, 48, 48, 1), np.uint8))
    times = tf.range(20.0) / config.preprocess.fps
    clip = describe(faces, times, tf.range(20), config.preprocess, compiled=True)
    live = track_windows(faces, times, config, compiled=True)
    for name, cached in cut_windows(clip, scoring_starts(tf.constant(20), config), config).items():
        np.testing.assert_allclose(np.float32(live[name]), np.float32(cached), atol=1)
    slow = describe(faces, 2 * times, tf.range(20), config.preprocess, compiled=True)
    assert np.abs(slow["flow"]).mean() == pytest.approx(np.abs(clip["flow"]).mean() / 2, rel=0.1)


def test_a_flip_mirrors_both_inputs_and_negates_x():
    rng = np.random.default_rng(0)
    face, motion = rng.integers(0, 256, (32, 8, 8, 1), np.uint8), rng.integers(-127, 128, (32, 8, 8, 4), np.int8)
    changed = augment({"face": tf.constant(face), "motion": tf.constant(motion)}, Augment(still_share=0), [1, 2])
    flipped = (np.abs(changed["face"] - face).max((1, 2, 3)) > 1)[:, None, None, None]
    assert 8 < flipped.sum() < 24
    np.testing.assert_allclose(changed["face"], np.where(flipped, face[:, :, ::-1], face), atol=0.01)
    np.testing.assert_allclose(
        changed["motion"], np.where(flipped, motion[:, :, ::-1] * [-1, 1, -1, 1], motion), atol=0.01
    )


def test_a_share_of_samples_loses_its_motion():
    windows = {"face": tf.zeros([1000, 2, 2, 1], tf.uint8), "motion": tf.ones([1000, 2, 2, 2], tf.int8)}
    moving = augment(windows, Augment(still_share=0.1), [1, 2])["motion"].numpy().any((1, 2, 3))
    assert 0.87 < moving.mean() < 0.93
