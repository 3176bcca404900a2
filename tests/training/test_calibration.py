import keras
import numpy as np
import pytest

from fer_tf.nn.scoring import tempered
from fer_tf.reporting.cases import Case, Predictions
from fer_tf.reporting.metrics import compute_metrics
from fer_tf.training.calibration import fit_temperature, rebalance


def calibration_error(scores, truth):
    cases = [Case(str(n), None, "1", "abc"[label], "ok") for n, label in enumerate(truth)]
    return compute_metrics(Predictions("abc", cases, np.asarray(scores), {}))["calibration_error"]


@pytest.mark.parametrize("temperature", [0.4, 2.5])
def test_a_known_distortion_is_undone_without_changing_an_answer(temperature):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1, 1, 1], 4000)
    truth = rng.multinomial(1, chances).argmax(1)
    distorted = tempered(np.float32(chances), 1 / temperature).numpy()
    found = fit_temperature(distorted, truth)
    assert found == pytest.approx(temperature, rel=0.1)
    assert calibration_error(tempered(distorted, found), truth) < 0.03 < 0.1 < calibration_error(distorted, truth)
    np.testing.assert_equal(np.argmax(tempered(distorted, found), 1), distorted.argmax(1))


def test_three_right_answers_do_not_make_the_model_certain():
    assert fit_temperature(np.float32([[0.6, 0.4]] * 3), np.zeros(3, int)) > 0.5


def test_balance_takes_out_the_share_of_each_class():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(2, "softmax", name="classifier")])
    model.layers[0].bias.assign(np.log([0.9, 0.1]))
    rebalance(model, np.repeat(np.eye(2), [899, 99], 0), 1.0)
    np.testing.assert_allclose(model(np.zeros((1, 1)))[0], 0.5, atol=1e-6)
