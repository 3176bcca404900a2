"""Runs that release 0.1.1 wrote with `write.py`, on twelve clips of the synthetic demo. Never write them again."""

import hashlib
import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from pictures import encoded
from PIL import Image
from tiny import METHODS

import fer_tf
from fer_tf import experiment, export
from fer_tf.config import read_toml
from fer_tf.datasets.demo import portrait
from fer_tf.errors import UserError
from fer_tf.experiment import fold
from fer_tf.inference.storage import SHIPPED, Stored

STORED = Path(__file__).parent / "0.1.1"
SCORES = json.loads((STORED / "scores.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def assert_scores_as_released(run, tolerance):
    recognizer = fer_tf.load(run)
    assert recognizer.predict(portrait())[0].probabilities == pytest.approx(SCORES[run]["photo"], abs=tolerance)
    clip = next(recognizer.predict_video("demo/0-surprise.mp4", per="clip"))
    assert clip.probabilities == pytest.approx(SCORES[run]["clip"], abs=tolerance)


def resume(run):
    return experiment.train(experiment.plan(pipeline=f"{run}/config.toml"), run, exports=None)


@pytest.mark.parametrize("run", METHODS)
def test_a_model_predicts_the_same_scores(run):
    assert_scores_as_released(run, 0.002)


@pytest.mark.parametrize("run", METHODS)
def test_a_model_exports(run):
    export.main([run])
    serve = tf.saved_model.load(f"saved_models/{run}/1").signatures["serving_default"]
    scores = serve(images=[encoded(Image.fromarray(portrait()))])["probabilities"][0, 0]
    np.testing.assert_allclose(scores, list(SCORES[run]["photo"].values()), atol=0.002)


@pytest.mark.parametrize("run", METHODS)
def test_a_finished_run_gives_its_results_without_training(run, monkeypatch):
    before = Path(run, "predictions.csv").read_bytes()
    monkeypatch.setattr(fold, "train_model", lambda *_: pytest.fail("trained again"))
    assert resume(run).metrics["accuracy"] == json.loads((STORED / run / "metrics.json").read_text())["accuracy"]
    assert Path(run, "predictions.csv").read_bytes() == before


def test_an_interrupted_run_ends_as_the_unbroken_one_did(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("fer_tf"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("fer_tf"), "propagate", False)  # As after any command.
    with caplog.at_level(logging.INFO, "fer_tf"):
        assert resume("interrupted").metrics["n"] == 12
    assert [line.split(":")[0] for line in caplog.messages if line.startswith(("Fold", "Resuming"))] == [
        "Fold all",
        "Resuming after epoch 2 of 3.",
    ]
    assert_scores_as_released("interrupted", 0.01)


@pytest.mark.parametrize("run", METHODS)
def test_a_model_gives_a_new_run_its_first_weights(run):
    still = {"epochs": 1, "learning_rate": 1e-8}
    generator = {"generator": run} if run == "four-channel" else {}
    plan = experiment.plan("demo/labels.csv", method=run, init_from=run, protocol="all", train=still, **generator)
    child, parent = Stored.load(experiment.train(plan, "child", exports=None).folder), Stored.load(run)
    for name in (name for name in parent.weights if name.endswith("kernel")):
        np.testing.assert_allclose(child.weights[name], parent.weights[name], atol=1e-6)
    assert child.record.sources[1:] == parent.record.sources


@pytest.mark.parametrize("file", ["run.json", "config.toml", "model/record.json"])
def test_a_run_of_a_later_release_is_refused_and_left_alone(file):
    plan, path = experiment.plan(pipeline="static/config.toml"), Path("static", file)
    path.write_text(later := path.read_text().replace('"format": 1', '"format": 9').replace("format = 1", "format = 9"))
    with pytest.raises(UserError, match="newer fer_tf"):
        experiment.train(plan, "static", exports=None)
    assert path.read_text() == later


@pytest.mark.parametrize(("name", "weights"), [("default", "97698456f49a"), ("ravdess", "bdb4818e0046")])
def test_a_run_that_started_from_a_shipped_model_keeps_that_releases_weights(name, weights):
    path = Path("static/config.toml")
    path.write_text(path.read_text().replace('init_from = "none"', f'init_from = "{name}"'))
    had = read_toml(path)["init_from"]
    assert had == f"{name}-0.1"
    assert hashlib.sha256((SHIPPED / had / "weights.npz").read_bytes()).hexdigest().startswith(weights)
    Path("pipeline.toml").write_text(f'init_from = "{name}"')
    assert read_toml(Path("pipeline.toml"))["init_from"] == name
