import numpy as np
import pytest
from tiny import tiny_config

from fer_tf.nn.scoring import pool, pool_outputs

CLASSES = ["happiness", "neutral"]


def pooled(windows, owners, peak, classes=CLASSES):
    return pool(np.float32(windows), owners, max(owners) + 1, tiny_config(sampling={"peak": peak}), classes).numpy()


def test_a_peak_weighs_each_window_by_how_far_it_is_from_neutral():
    smile = [[0.1, 0.9], [0.9, 0.1], [0.1, 0.9]]
    assert pooled(smile, [0] * 3, 0)[0, 0] == pytest.approx(1.1 / 3)
    assert pooled(smile, [0] * 3, 1)[0, 0] == pytest.approx(0.83 / 1.1)
    assert pooled(smile, [0] * 3, 1, ["happiness", "bored"])[0, 0] == pytest.approx(1.1 / 3)


@pytest.mark.parametrize("peak", [0, 2, 10])
def test_a_clips_scores_sum_to_one_and_lie_among_its_own_windows(peak):
    windows = np.concatenate([np.random.default_rng(0).dirichlet([0.3, 0.3], (50, 4)), [[[0, 1]] * 4]])
    clips = pooled(windows.reshape(-1, 2), np.arange(51).repeat(4), peak)
    np.testing.assert_allclose(clips.sum(1), 1, atol=1e-5)
    assert (windows.min(1) - 1e-5 <= clips).all() and (clips <= windows.max(1) + 1e-5).all()


def test_the_classifier_for_clips_answers_for_several_windows_and_never_for_a_photo():
    outputs = {"probabilities": np.float32([[0.2, 0.8]] * 3), "clip_probabilities": np.float32([[0.7, 0.3]] * 3)}
    answers = pool_outputs(outputs, np.int32([0, 1, 1]), 2, tiny_config(), CLASSES)
    np.testing.assert_allclose(answers["probabilities"], [[0.2, 0.8], [0.7, 0.3]])
    np.testing.assert_allclose(answers["photo_probabilities"], [[0.2, 0.8]] * 2)
