"""A method or a backbone is one new file and one line."""

import numpy as np
import pytest
import tensorflow as tf
from pictures import FORMS
from tiny import METHODS as NAMES
from tiny import build_model, tiny_config, tiny_plan
from toy_backbone import KERNEL, Toy

import fer_tf
from fer_tf import experiment
from fer_tf.inference.storage import Stored
from fer_tf.methods import METHODS
from fer_tf.nn.backbones import BACKBONES


@pytest.fixture(autouse=True)
def their_lines(monkeypatch):
    monkeypatch.setitem(METHODS, "perceptron", "toy_method:Perceptron")
    monkeypatch.setitem(BACKBONES, "toy", Toy())


def weights_after_training_predicting_and_exporting(plan, folder):
    result = experiment.train(plan, folder / "run", folder / "exports")
    (face,) = fer_tf.load(result.folder).predict(FORMS["png"])
    served = tf.saved_model.load(result.export).signatures["serving_default"](images=[FORMS["png"]])
    np.testing.assert_allclose(served["probabilities"][0, 0], list(face.probabilities.values()), atol=1e-3)
    assert result.metrics["n"] and "Confusion matrix" in result.pictures
    return Stored.load(result.folder).weights


def test_a_new_method_with_a_setting_of_its_own(sheet, tmp_path):
    plan = tiny_plan(sheet, method="perceptron", hidden={"units": 5})
    weights = weights_after_training_predicting_and_exporting(plan, tmp_path)
    assert weights["hidden/kernel"].shape == (48 * 48, 5) and weights["classifier/bias"].any()


def test_a_new_backbone_with_first_weights_of_its_own(sheet, tmp_path):
    plan = tiny_plan(sheet, method="static", init_from="toy/first", train={"learning_rate": 1e-4})
    weights = weights_after_training_predicting_and_exporting(plan, tmp_path)
    assert 0 < np.abs(weights["cnn_toy1/kernel"] - KERNEL).max() < 0.01 and "are free" in plan.inheritance[0]


@pytest.mark.parametrize("method", NAMES)
def test_every_method_takes_the_new_backbone(method):
    config = tiny_config(method=method, backbone="toy")
    layers = {layer.name for layer in build_model(config, 2).layers}
    assert {f"{prefix}toy2" for prefix in config.face_networks} <= layers
