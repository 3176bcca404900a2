import numpy as np
import pytest
from scipy.special import softmax

from fer_tf.inference.correction import BOUNDS, Correction, Corrections, Pairs, at_rest, fit_corrections
from fer_tf.inference.record import Record
from fer_tf.inference.storage import Stored

CLASSES = ["anger", "happiness", "neutral", "sadness"]


@pytest.mark.parametrize("seed", range(20))
def test_any_reference_comes_out_as_neutral_by_itself(seed):
    random = np.random.default_rng(seed)
    rests = random.dirichlet([0.1] * 4, 50)  # With scores of zero among them.
    answers = Correction(*random.uniform(*np.transpose([*BOUNDS, (0, 0.1)]))).apply(rests, rests, CLASSES).numpy()
    assert set(answers.argmax(1)) == {2}
    np.testing.assert_allclose(answers.sum(1), 1, atol=1e-5)


def test_a_sad_resting_face_is_neutral_and_its_faint_smile_is_seen():
    rest, smile = [0.04, 0.01, 0.25, 0.7], [0.02, 0.3, 0.18, 0.5]
    assert Corrections().frame.apply([rest, smile], rest, CLASSES).numpy().argmax(1).tolist() == [2, 1]


def test_a_few_frames_of_a_smile_hardly_move_the_rest():
    calm, smile = [0.05, 0.01, 0.9, 0.04], [0.01, 0.97, 0.01, 0.01]
    assert at_rest(np.array([calm] * 9 + [smile]))[1] < 0.03


def test_a_sample_is_paired_with_other_neutral_samples_of_its_subject_alone():
    labels = ["neutral", "anger", "neutral", "anger", "neutral", "anger"]
    pairs = Pairs.among(labels, ["a", "a", "a", "b", None, None])
    assert list(zip(*pairs, strict=True)) == [(0, 2), (1, 0), (1, 2), (2, 0)]
    assert len(Pairs.among(["neutral"] * 1000, ["a"] * 1000).samples) < 5000


@pytest.mark.parametrize(("bias", "low", "high"), [(4, 0.85, 1), (0, 0, 0.4)])
def test_the_strength_follows_how_much_of_a_score_is_the_person(bias, low, high):
    random = np.random.default_rng(0)
    truth, subjects = np.tile([0, 1, 2, 2, 3], 100), np.arange(100).repeat(5)
    logits = 2 * np.eye(4)[truth] + random.normal(0, 1, (500, 4)) + random.normal(0, bias, (100, 4))[subjects]
    pairs = Pairs.among([CLASSES[each] for each in truth], subjects.tolist())
    scores = softmax(logits, 1)
    assert low <= fit_corrections(scores, scores[:, None], truth, pairs, CLASSES).frame.strength <= high


def test_a_run_keeps_the_correction_of_its_validation_subjects(runs):
    record = Stored.load(runs("static").folder).record
    assert record.corrections.frame != Corrections().frame and record.corrections.clip != Corrections().clip
    assert Record.from_json(record.to_json(), "").corrections == record.corrections
    assert Stored.load("default-0.1").record.corrections == Corrections()
