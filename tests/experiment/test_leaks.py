"""No test subject may reach the weights, generator, templates, fusion weights, temperature or choice of epoch."""

import numpy as np
import pytest
import trees
from tiny import LEAD, face_clip, tiny_plan

from fer_tf import experiment
from fer_tf.config import merge
from fer_tf.datasets.splits import make_folds
from fer_tf.errors import UserError
from fer_tf.experiment.outcome import FoldOutcome
from fer_tf.inference.storage import Stored

COMMON = {"protocol": "holdout", "train": {"epochs": 2, "keep": "best", "balance": 0.5}}
METHODS = {
    "four-channel": (
        {"gan": {"targets": "template"}, "reference": "neutral"},
        {"k_out/kernel", "cnn3_classifier/kernel", "fusion/shares"},
    ),
    "two-stream": (LEAD, {"static_stem/kernel", "motion_classifier/kernel", "shared_1/w"}),
}


@pytest.mark.parametrize("method", METHODS)
def test_other_test_faces_change_nothing_that_is_fitted(tmp_path, method):
    settings, fitted = merge(COMMON, METHODS[method][0]), METHODS[method][1]
    plan = tiny_plan(*trees.build_baum(tmp_path / "a", face_clip), **settings)
    tested = int(make_folds(plan.dataset.samples, plan.config)[0].test[0].subject) - 1

    def with_a_stranger(subject, label):  # In the test subject's neutral reference too.
        stranger = face_clip(9, "anger" if label == "neutral" else "sadness")
        return stranger if subject == tested else face_clip(subject, label)

    other = tiny_plan(*trees.build_baum(tmp_path / "b", with_a_stranger), **settings)
    runs = [experiment.train(each, tmp_path / f"run{n}", exports=None).folder for n, each in enumerate([plan, other])]
    first, second = map(Stored.load, runs)
    assert fitted <= set(first.weights) and first.record.temperature != 1
    np.testing.assert_equal(first.weights, second.weights)
    assert first.record == second.record  # With the temperature, and all that the model has seen.

    first, second = (FoldOutcome.load(run / "folds/1/outcome.npz") for run in runs)
    assert not np.array_equal(first.scores["probabilities"], second.scores["probabilities"])
    assert first.facts["histories"] == second.facts["histories"]  # The epoch is chosen on these.
    assert any("val_accuracy" in epochs[1] for epochs in first.facts["histories"].values() if epochs[1:])
    if method == "four-channel":
        assert np.isfinite(first.scores["with_reference"]).all()  # From BAUM's neutral clips, which are no class.
        for name in ("templates", "fusion_scores"):
            np.testing.assert_equal(first.examples[name], second.examples[name])
        # BAUM-1a shows the same people as BAUM-1s, so that generator has seen its test subjects.
        with pytest.raises(UserError, match="generator has seen"):
            experiment.train(tiny_plan("baum1a", tmp_path / "b", generator=runs[0]), tmp_path / "leak")
