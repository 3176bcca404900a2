"""`--reference` in `train` and `evaluate`."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from tiny import outcome, prepare

import fer_tf
from fer_tf import evaluate, experiment
from fer_tf.datasets import open_dataset
from fer_tf.errors import UserError
from fer_tf.experiment.referenced import score_referenced
from fer_tf.inference.storage import Stored
from fer_tf.pipelines.items import usable
from fer_tf.training.references import KINDS, pick_references
from fer_tf.training.split import Neutrals


@pytest.mark.parametrize("method", ["four-channel", "two-stream", "static"])
def test_evaluation_gives_the_scores_of_predict(runs, sheet, method):
    recognizer = fer_tf.load(runs(method).folder)
    samples = [sample for sample in open_dataset(str(sheet)).samples if sample.subject == "p2"]
    items = usable(prepare(samples, recognizer.record.config.preprocess))
    picks = pick_references(items, Neutrals(), KINDS["neutral"])
    assert [pick is None for pick in picks] == [item.sample.label == "neutral" for item in items]
    for item, pick, scores in zip(items, picks, score_referenced(recognizer.scorer, items, picks), strict=True):
        if pick:
            (face,) = recognizer.predict_video(item.sample.media, per="clip", reference=pick.items[0].sample.media)
            np.testing.assert_allclose(scores, list(face.probabilities.values()), atol=5e-3)


def test_the_figure_with_a_reference_stands_beside_the_plain_one(sheet, tmp_path, capsys):
    plain = experiment.evaluate("default", sheet, out=tmp_path / "plain")
    assert "reference" not in plain.metrics
    assert not outcome(
        evaluate.main, "--model", "default", "--dataset", sheet, "--reference", "Neutral", "--out", tmp_path / "r"
    )
    said = capsys.readouterr().out
    assert f"Accuracy {plain.metrics['accuracy']:.1%}" in said and "With a reference, 10 of them go from" in said
    assert (tmp_path / "r/predictions.csv").read_text() == (plain.folder / "predictions.csv").read_text()
    assert "with a reference, on 10 samples" in (tmp_path / "r/report.html").read_text()


@pytest.mark.parametrize(
    ("columns", "kept", "kind", "cause"),
    [(2, "neutral", "others", "subject column"), (3, "", "neutral", "labelled neutral"), (3, "", "others", "no class")],
)
def test_data_without_references_is_refused_with_the_cause(sheet, tmp_path, columns, kept, kind, cause):
    rows = [row[:columns] for row in csv.reader(sheet.read_text().replace("neutral", kept or "fear").splitlines())]
    (other := tmp_path / "other.csv").write_text("\n".join(map(",".join, rows)))
    with pytest.raises(UserError, match=cause):
        experiment.plan(other, data_dir=sheet.parent, method="static", reference=kind)


def test_a_model_without_the_class_neutral_takes_neutral_samples_as_references(runs, sheet, tmp_path):
    record, weights = Stored.load(runs("four-channel").folder)
    classes = [name.replace("neutral", "fear") for name in record.classes]
    Stored(replace(record, classes=classes, sources=[]), weights).save(tmp_path / "model")
    metrics = experiment.evaluate(tmp_path / "model", sheet, out=tmp_path / "r", reference="neutral").metrics
    assert metrics["reference"]["n"] == metrics["n"] == 10
