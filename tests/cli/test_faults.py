"""A fault ends in a clear message or a repair, and never in a wrong model."""

import errno
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tiny import prepare, tiny_config

from fer_tf import train
from fer_tf.datasets import open_dataset
from fer_tf.errors import UserError
from fer_tf.experiment import fold
from fer_tf.inference.storage import Stored
from fer_tf.pipelines import cache
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import look_up, usable

# What shows that each stage has begun, and for how many seconds after that it surely goes on.
STAGES = {"cache/clips/*/*.tfrecord": 0.2, "run/folds/*/*/checkpoint.npz": 0.1, "saved_models/run": 1.0}


def words(run):
    return ["--pipeline", str(run.folder / "config.toml"), "--out", "run"]


def assert_same_as(run, folder):
    assert (folder / "predictions.csv").read_text() == (run.folder / "predictions.csv").read_text()
    np.testing.assert_equal(Stored.load(folder).weights, Stored.load(run.folder).weights)


@pytest.mark.parametrize(
    "method", ["static", *(pytest.param(m, marks=pytest.mark.slow) for m in ("two-stream", "four-channel", "lead"))]
)
def test_a_run_killed_in_each_stage_ends_as_an_unbroken_one(runs, tmp_path, monkeypatch, capfd, method):
    unbroken, chance = runs(method), random.Random(0)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path / "cache"))
    for sign, seconds in STAGES.items():
        with subprocess.Popen([sys.executable, "-m", "fer_tf.train", *words(unbroken)]) as process:
            while not list(tmp_path.glob(sign)) and process.poll() is None:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, seconds))
            process.kill()
        assert process.returncode == -9
    assert "Resuming after epoch" in capfd.readouterr().err
    for left_behind in ("run/folds/1/.draft-1.npz", "saved_models/run/.draft-2"):
        Path(left_behind).touch()
    train.main(words(unbroken))
    assert_same_as(unbroken, tmp_path / "run")
    assert [path.name for path in Path("saved_models/run").glob("[!.]*")] == ["1"]
    assert not list(tmp_path.glob("[rs]*/**/.draft-*"))


@pytest.mark.slow
def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(runs, tmp_path, monkeypatch):
    """Each kill follows closely on some new file, so the kills reach every write from the cache to the export."""
    unbroken, chance, kills = runs("two-stream"), random.Random(0), 0
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path / "cache"))

    def files():
        return {
            Path(folder, name) for folder, _, names in os.walk(".") for name in names if ".draft" not in folder + name
        }

    while True:
        enough = len(files()) + chance.randint(1, 5)
        with subprocess.Popen([sys.executable, "-m", "fer_tf.train", *words(unbroken)]) as process:
            while len(files()) < enough and process.poll() is None:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
        if process.returncode != -9:
            break
        kills += 1
    assert process.returncode == 0 and kills >= 5
    assert_same_as(unbroken, tmp_path / "run")
    assert [path.name for path in Path("saved_models/run").glob("[!.]*")] == ["1"]


def test_a_cache_damaged_in_use_gets_a_message_and_then_a_repair(runs, tmp_path, monkeypatch):
    unbroken, train_model = runs("static"), fold.train_model
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path / "cache"))

    def damaged_first(side, *rest):
        path = Path(side.train[0].path)
        path.write_bytes(path.read_bytes()[:-9])
        return train_model(side, *rest)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="same command repairs it"):
        patch.setattr(fold, "train_model", damaged_first)
        train.main(words(unbroken))
    with pytest.raises(UserError, match="no trained model"):
        Stored.load("run")
    monkeypatch.setattr("fer_tf.experiment.run._export", lambda *_: None)
    train.main(words(unbroken))
    assert_same_as(unbroken, tmp_path / "run")


def test_a_full_disk_at_a_checkpoint_leaves_no_draft_and_no_model(runs, tmp_path, monkeypatch):
    def half_written(file, **_):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    command = words(runs("static"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(np, "savez", half_written)
    with pytest.raises(SystemExit, match=r"checkpoint\.npz: No space left"):
        train.main(command)
    assert not list(tmp_path.rglob(".draft-*")) and not (tmp_path / "run/model").exists()


def test_a_damaged_run_file_is_named(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (shutil.copytree(runs("static").folder, tmp_path / "run") / "run.json").write_text('{"form')
    with pytest.raises(SystemExit, match=r"run\.json is damaged"):
        train.main(words(runs("static")))


def two_processes():
    spawn = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(2, spawn, initializer=spawn.Barrier(2).wait)


def two_threads():
    return ThreadPoolExecutor(2)


@pytest.mark.parametrize("runners", [two_threads, pytest.param(two_processes, marks=pytest.mark.slow)])
def test_two_runs_can_fill_one_cache_at_once(sheet, tmp_path, monkeypatch, runners):
    config, samples = tiny_config(), open_dataset(str(sheet)).samples

    def clips(items):
        return list(clips_of(usable(items), config).as_numpy_iterator())

    expected = clips(prepare(samples, config.preprocess))
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path))
    with runners() as pool:
        both = list(pool.map(prepare, [samples, list(map(replace, samples))], [config.preprocess] * 2))
    np.testing.assert_equal([*map(clips, both), clips(look_up(samples, config.preprocess))], [expected] * 3)
    assert len(list(tmp_path.glob("clips/*/*"))) == len(samples)


def test_a_killed_runs_drafts_leave_the_cache_and_a_live_runs_stay(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path))
    settings = tiny_config().preprocess
    cache.cache_folder(settings).mkdir(parents=True)
    old, new = (cache.cache_folder(settings) / f".draft-{number}.tfrecord" for number in (1, 2))
    for draft in (old, new):
        draft.touch()
    os.utime(old, (0, 0))
    prepare(open_dataset(str(sheet)).samples[:1], settings)
    assert new.exists() and not old.exists()
