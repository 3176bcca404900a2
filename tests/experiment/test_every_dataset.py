"""Each reader's tree, from files to a report. The faces are real where FER_TF_DATA is set, else synthetic."""

import os
from functools import cache
from pathlib import Path

import pytest
import trees
from tiny import face_clip, tiny_plan

from fer_tf import experiment
from fer_tf.config import read_toml
from fer_tf.datasets import CATALOG
from fer_tf.errors import UserError
from fer_tf.inference.storage import Stored
from fer_tf.media import read_video
from fer_tf.methods.resolving import resolve

PIPELINES = Path(__file__).parents[2] / "pipelines"
ONE_EPOCH = {"train": {"epochs": 1}}


@cache
def clip(subject, label):
    if not os.environ.get("FER_TF_DATA"):
        return face_clip(subject, label)
    code, actor = {"neutral": 1, "happiness": 3, "disgust": 7, "surprise": 8}[label], f"0{subject + 1}"
    path = Path(os.environ["FER_TF_DATA"], "ravdess", f"Actor_{actor}", f"01-01-0{code}-01-01-01-{actor}.mp4")
    return [frame.rgb() for frame in read_video(path)]


def test_afew6_runs_to_a_report_and_an_export_past_its_broken_clip(tmp_path):
    plan = tiny_plan(*trees.build_afew(tmp_path / "data", clip), **ONE_EPOCH)
    result = experiment.train(plan, tmp_path / "run", tmp_path / "exports")
    assert (plan.config.method, plan.config.protocol) == ("two-stream", "official")
    assert result.metrics["statuses"] == {"ok": 3}
    assert result.metrics["left_out"]["Train_AFEW/Happy/000959000.avi"].startswith("unreadable")
    assert "Found 10 samples in train; the published count is 773." in result.metrics["notes"]
    assert (result.export / "saved_model.pb").exists()


def test_afew5_asks_for_a_generator(tmp_path):
    with pytest.raises(UserError, match=r"(?s)--dataset baum1s.*--generator runs/generator.*--dataset ravdess"):
        tiny_plan(*trees.build_afew(tmp_path, trees.noise, "afew5"))


@pytest.mark.slow
def test_afew5_runs_with_a_generator_from_ravdess(tmp_path):
    afew = trees.build_afew(tmp_path / "afew", lambda subject, label: clip(subject + 4, label), "afew5")
    ravdess = trees.build_ravdess(tmp_path / "ravdess", clip)
    trees.write_mp4(ravdess[1] / "Actor_01" / "01-01-01-01-01-01-01.mp4", clip(0, "neutral"), fps=30)
    source = tiny_plan(*ravdess, method="four-channel", protocol="all", gan={"only": True, "blocks": 2})
    generator = experiment.train(source, tmp_path / "generator").folder
    run = experiment.train(tiny_plan(*afew, generator=generator, **ONE_EPOCH), tmp_path / "run", tmp_path / "exports")
    stored = Stored.load(run.folder)
    assert run.metrics["statuses"] == {"ok": 3} and run.export.exists()
    assert [source.dataset for source in stored.record.sources] == ["afew5", "ravdess"]
    assert all((stored.weights[k] == w).all() for k, w in Stored.load(generator, classifier=False).weights.items())


@pytest.mark.slow
@pytest.mark.parametrize("build", [trees.build_baum, trees.build_samm], ids=["baum1s", "samm"])
def test_leave_one_subject_out(tmp_path, build):
    plan = tiny_plan(*build(tmp_path / "data", clip), **ONE_EPOCH)
    result = experiment.train(plan, tmp_path / "run", tmp_path / "exports")
    assert (plan.config.method, plan.config.protocol) == ("four-channel", "loso")
    assert result.metrics["statuses"] == {"ok": 12}
    assert len(result.metrics["per_fold"]) == 4 and result.export.exists()


@pytest.mark.slow
def test_samm_is_reported_by_frame_and_by_clip(tmp_path):
    name, folder = trees.build_samm(tmp_path / "data", lambda *take: clip(*take)[3:6])
    plan = tiny_plan(name, folder, protocol="holdout", preprocess={"fps": 200}, **ONE_EPOCH)
    metrics = experiment.train(plan, tmp_path / "run", exports=None).metrics
    assert (metrics["n"], metrics["frames"]["n"], metrics["interclass_error"]["n"]) == (3, 12, 12)


def test_multipie_is_reported_by_pose_and_class(tmp_path):
    plan = tiny_plan(*trees.build_multipie(tmp_path / "data", clip), protocol="holdout", **ONE_EPOCH)
    result = experiment.train(plan, tmp_path / "run", tmp_path / "exports")
    assert result.metrics["statuses"] == {"ok": 6} and result.export.exists()
    assert plan.config.augment.still_share == 1
    assert list(result.metrics["per_pose"]) == ["-30", "0"]
    assert "Accuracy by pose and class" in (result.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("build", "method", "subjects"),
    [
        pytest.param(trees.build_cremad, "two-stream", True, marks=pytest.mark.slow),
        (lambda *tree: trees.build_fer(*tree, name="ferplus"), "static", False),
        pytest.param(trees.build_fer, "static", False, marks=pytest.mark.slow),
        pytest.param(
            lambda *tree: trees.build_baum(*tree, name="baum1a"), "four-channel", True, marks=pytest.mark.slow
        ),
        pytest.param(
            lambda *tree: trees.build_class_folders(*tree, kind="frames"), "two-stream", False, marks=pytest.mark.slow
        ),
    ],
    ids=["cremad", "ferplus", "fer2013", "baum1a", "frame folders"],
)
def test_other_data_gets_the_method_that_suits_it(tmp_path, build, method, subjects):
    plan = tiny_plan(*build(tmp_path / "data", clip), protocol="holdout" if subjects else None, **ONE_EPOCH)
    result = experiment.train(plan, tmp_path / "run", tmp_path / "exports")
    metrics = result.metrics
    assert plan.config.method == method and result.export.exists()
    assert metrics["statuses"] == {"ok": 3}
    assert any("not subject-independent" in note for note in metrics["notes"]) != subjects


def test_the_real_cremad_clips_prepare_but_one_actor_cannot_be_split(real_data, tmp_path):
    plan = tiny_plan("cremad", real_data / "cremad")
    assert [item.status for item in experiment.prepare(plan, tmp_path / "sheet.png")] == ["ok"] * 6
    with pytest.raises(UserError, match=r"one subject \(1001\), which cannot be split"):
        experiment.train(plan, tmp_path / "run")


@pytest.mark.parametrize("name", [name for name, entry in CATALOG.items() if "method" in entry.defaults])
def test_each_papers_pipeline_file_equals_its_data_sets_defaults(name):
    written = read_toml(PIPELINES / f"{name}.toml")
    assert resolve(written) == resolve({"dataset": name}, CATALOG[name].defaults)


@pytest.mark.parametrize("path", sorted(PIPELINES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_pipeline_file_is_valid_and_gives_its_own_command(path):
    assert resolve(read_toml(path)).dataset in CATALOG
    assert f"--pipeline pipelines/{path.name}" in path.read_text()
