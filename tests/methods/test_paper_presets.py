"""The published sizes, on the eight real clips at 30 frames a second."""

import csv

import numpy as np
import pytest

from fer_tf import experiment
from fer_tf.arrays import read_arrays
from fer_tf.experiment.outcome import FoldOutcome, score_fold
from fer_tf.inference.model import TrainedModel

pytestmark = pytest.mark.slow


@pytest.fixture
def eight_clips(real_data, tmp_path):
    rows = [
        (path, path.stem.split("_")[2].replace("NEU", "neutral"), "1001") for path in real_data.glob("cremad/*.flv")
    ]
    rows += [(path, path.stem.split("-")[0], "01") for path in real_data.glob("video/*.mp4")]
    with (tmp_path / "eight.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "label", "subject"), *sorted(rows)])
    return tmp_path / "eight.csv"


def test_the_two_stream_network_can_overfit_them(eight_clips, tmp_path):
    # One fixed window a clip: within a few steps, random ones would be new data each time.
    fixed = {"sampling": {"frames": "middle"}, "augment": {"flip": False, "still_share": 0}}
    schedule = {"epochs": 100, "batch_size": 8, "warmup": 0.2, "keep": "last"}
    plan = experiment.plan(eight_clips, preset="paper", protocol="all", train=schedule, **fixed)
    config = plan.config
    assert (config.preprocess.size, config.sampling.window, config.train.learning_rate) == (224, 10, 0.002)
    run = experiment.train(plan, tmp_path / "run", exports=None)
    items = experiment.prepare(plan)
    answers = score_fold(TrainedModel.load(run.folder), items).scores["probabilities"].argmax(1)
    assert len(items) == 8
    assert [plan.dataset.classes[answer] for answer in answers] == [item.sample.label for item in items]


def test_the_four_channel_method_takes_steps_at_299(eight_clips, tmp_path):
    header, *rows = eight_clips.read_text().splitlines()
    eight_clips.write_text("\n".join([header, *rows[3:5]]))  # Happy and neutral: a CycleGAN step is slow on a CPU.
    settings = {"gan": {"epochs": 1, "batch_size": 2}, "train": {"epochs": 2}, "validation_share": 0}
    plan = experiment.plan(eight_clips, method="four-channel", preset="paper", protocol="all", **settings)
    run = experiment.train(plan, tmp_path / "run", exports=None)
    outcome = FoldOutcome.load(run.folder / "folds/all/outcome.npz")
    assert outcome.examples["templates"].shape[1:] == (299, 299, 3)
    assert [len(history) for history in outcome.facts["histories"].values()] == [1, 2]
    weights = read_arrays(run.folder / "model/weights.npz")
    assert np.any(weights["k_out/bias"]) and np.any(weights["cnn4_classifier/bias"])  # Both start at zero.
