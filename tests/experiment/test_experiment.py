import csv
import json
import re
import shutil

import pytest
import trees
from filelock import FileLock
from tiny import METHODS, face_clip, tiny_plan

from fer_tf import experiment
from fer_tf.errors import UserError
from fer_tf.experiment import fold
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.storage import Stored
from fer_tf.serving.export import default_name
from fer_tf.training.split import split_fold


def rows(folder):
    return list(csv.DictReader((folder / "predictions.csv").read_text().splitlines()))


@pytest.mark.parametrize("method", METHODS)
def test_a_run_holds_what_is_promised(runs, method):
    run = runs(method)
    metrics, predicted = json.loads((run.folder / "metrics.json").read_text()), rows(run.folder)
    assert list(predicted[0]) == [
        "source",
        "subject",
        "fold",
        "truth",
        "status",
        "label",
        *(f"p_{c}" for c in ("happiness", "neutral", "surprise")),
    ]
    assert metrics["n"] == len(predicted)
    assert metrics["accuracy"] == pytest.approx(sum(row["label"] == row["truth"] for row in predicted) / len(predicted))
    assert run.export.parts[-2:] == (method, "1")
    assert list(run.folder.glob("folds/1/*/events.out.tfevents.*"))
    assert not {row["subject"] for row in predicted} & set(Stored.load(run.folder).record.sources[0].subjects)


def test_the_report_stands_alone_and_lists_bad_clips_as_text(runs):
    page = (runs("two-stream").folder / "report.html").read_text()
    assert [source[:22] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:image/png;base64,"] * (
        5 + page.count("<figure>")
    )
    for words in (
        "Confusion matrix",
        "Reliability",
        "Attention",
        "Shared weights",
        "stills",
        "=broken.mp4",
        "&lt;b&gt;blank.mp4",
    ):
        assert words in page
    assert "<b>" not in page


def test_the_four_channel_report_has_the_papers_table(runs):
    run = runs("four-channel")
    assert {"flow", "static", "paper_weights", "cnn1"} <= set(run.metrics["variants"])
    assert sum(run.metrics["fusion_weights"]["1"]) == pytest.approx(1)
    page = (run.folder / "report.html").read_text()
    for words in ("Inter-class images", "Templates", "Fusion weights", "mean training image", "Training the channels"):
        assert words in page


def test_a_finished_run_is_kept_and_other_settings_never_touch_it(runs, sheet, monkeypatch):
    run = runs("static")
    before, exports = (run.folder / "predictions.csv").read_text(), run.export.parents[1]
    monkeypatch.setattr(fold, "train_model", lambda *_: pytest.fail("trained again"))
    again = experiment.train(experiment.plan(pipeline=run.folder / "config.toml"), run.folder, exports)
    assert again.export == run.export
    with pytest.raises(UserError, match=r"other settings \(seed = 0\)"):
        experiment.train(tiny_plan(sheet, method="static", seed=1), run.folder)
    with pytest.raises(UserError, match="not a run's"):
        experiment.train(tiny_plan(sheet, method="static"), sheet.parent)
    with FileLock(run.folder / ".lock"), pytest.raises(UserError, match="Another run"):
        experiment.train(tiny_plan(sheet, method="static"), run.folder)
    assert (run.folder / "predictions.csv").read_text() == before


def test_folds_are_pooled_and_an_interrupted_run_keeps_the_finished_ones(sheet, tmp_path, monkeypatch):
    plan, trained, train_model = (
        tiny_plan(sheet, method="static", protocol="kfold", folds=2, train={"epochs": 1}),
        [],
        fold.train_model,
    )

    def once_interrupted(side, config, folder, generator):
        trained.append(folder.name)
        if trained == ["1", "2"]:
            raise KeyboardInterrupt
        return train_model(side, config, folder, generator)

    monkeypatch.setattr(fold, "train_model", once_interrupted)
    with pytest.raises(KeyboardInterrupt):
        experiment.train(plan, tmp_path, exports=None)
    metrics = experiment.train(plan, tmp_path, exports=None).metrics
    assert trained == ["1", "2", "2", "all"]
    assert metrics["statuses"] == {"ok": 12, "unreadable": 1, "no_face": 1}
    assert len({row["source"] for row in rows(tmp_path)}) == metrics["n"] == 14
    assert len(Stored.load(tmp_path).record.sources[0].subjects) == 4


def test_evaluate_leaves_out_what_was_seen_even_under_other_names(runs, sheet, tmp_path):
    run = runs("two-stream")
    copy = shutil.copytree(sheet.parent, tmp_path / "copy")
    (copy / "other.csv").write_text(sheet.read_text().replace(",p", ",person"))
    result = experiment.evaluate(run.folder, copy / "other.csv", out=tmp_path / "out")
    assert result.metrics["seen_in_training"] == 14 - run.metrics["n"]
    for ours, theirs in zip(rows(result.folder), rows(run.folder), strict=True):
        assert (ours["source"], ours["p_happiness"]) == (theirs["source"], theirs["p_happiness"])


def test_evaluate_matches_classes_by_name(runs, tmp_path):
    for label in ("surprise", "anger"):
        trees.write_mp4(tmp_path / "data" / label / "a.mp4", face_clip(7, label))
    result = experiment.evaluate(runs("static").folder, tmp_path / "data", out=tmp_path / "out")
    assert (result.metrics["unknown_class"], result.metrics["per_class"]["surprise"]["n"]) == (1, 1)


def test_a_copy_of_a_test_sample_is_not_trained_on(tmp_path):
    name, _ = trees.build_class_folders(tmp_path, face_clip, "photo", splits=True)
    shutil.copy(tmp_path / "test/Happy/take3.jpg", tmp_path / "train/Happy/twin.jpg")
    plan = tiny_plan(name)
    items = experiment.prepare(plan)
    sides = split_fold(experiment.run.make_folds(plan.dataset.samples, plan.config)[0], items, [], plan.dataset)
    assert [item.sample.source for item in sides.twins] == ["train/Happy/twin.jpg"]
    assert len(sides.training.train) + len(sides.training.validation) == 9


def test_the_model_takes_a_slower_sources_rate(sheet):
    assert tiny_plan(sheet, preprocess={"fps": 60}).config.preprocess.fps == 25


def test_a_damaged_or_newer_model_is_refused(runs, tmp_path):
    model = shutil.copytree(runs("static").folder / "model", tmp_path / "model")
    weights = bytearray((model / "weights.npz").read_bytes())
    weights[300] ^= 1
    (model / "weights.npz").write_bytes(weights)
    with pytest.raises(UserError, match="damaged"):
        Stored.load(model)
    (model / "record.json").write_text((model / "record.json").read_text().replace('"format": ', '"format": 9'))
    with pytest.raises(UserError, match="newer"):
        Stored.load(model)


def test_a_seen_subject_is_known_in_another_sheet(runs, tmp_path):
    run = runs("static")
    seen = Stored.load(run.folder).record.sources[0].subjects[0]
    for number in (7, 8):
        trees.write_mp4(tmp_path / f"{number}.mp4", face_clip(number, "surprise"))
    (tmp_path / "test.csv").write_text(f"path,label,subject,<i>\n7.mp4,surprise,{seen},a\n8.mp4,surprise,new,b")
    result = experiment.evaluate(run.folder, tmp_path / "test.csv", out=tmp_path / "out")
    assert [row["subject"] for row in rows(result.folder)] == ["new"]
    assert list(result.metrics["per_group"]["<i>"]) == ["b"]
    assert "By &lt;i&gt;" in (result.folder / "report.html").read_text()


def test_a_served_name_is_not_given_to_a_model_with_other_classes(runs):
    run = runs("static")
    model, root = TrainedModel.load(run.folder), run.export.parents[1]
    assert default_name(model, run.folder / "model", root) == "static"
    model.record.classes.reverse()
    assert default_name(model, run.folder, root) == "static-2"
