import json

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from pictures import UPRIGHT, encoded
from tiny import python

import fer_tf
from fer_tf import export


def assert_answers_as(path, answer):
    facts, run = json.loads(path.with_suffix(".tflite.json").read_text()), Interpreter(str(path)).get_signature_runner()
    for box in ((50, 45, 160, 155), (0, 0, 200, 200)):
        face = UPRIGHT.crop(box).resize(facts["face_shape"][:2]).convert("L")
        scores = run(face=np.asarray(face)[None, ..., None])["probabilities"]
        np.testing.assert_allclose(scores[0], np.ravel(answer(encoded(face)))[: len(facts["classes"])], atol=1e-3)


@pytest.mark.parametrize("method", ["two-stream", "static", pytest.param("four-channel", marks=pytest.mark.slow)])
def test_litert_answers_as_the_savedmodel(runs, method, tmp_path):
    export.main([str(runs(method).folder), "--format", "litert", "--out", str(tmp_path)])
    saved = tf.saved_model.load(runs(method).export)
    assert_answers_as(
        tmp_path / f"{method}.tflite", lambda png: saved.signatures["cropped"](images=[png])["probabilities"]
    )


@pytest.mark.parametrize("name", ["default", pytest.param("ravdess", marks=pytest.mark.slow)])
def test_a_shipped_model_converts(name, tmp_path):
    done = python("-m", "fer_tf.export", name, "--format", "litert", "--out", tmp_path)
    assert (done.stdout, done.stderr) == (f"{tmp_path / name}.tflite\n", "")
    predict = fer_tf.load(name).predict
    assert_answers_as(
        tmp_path / f"{name}.tflite", lambda png: list(predict(png, cropped=True)[0].probabilities.values())
    )
