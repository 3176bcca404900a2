"""Two worker processes on loopback, beside one."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import tensorflow as tf
from pictures import FORMS

import fer_tf
from fer_tf.errors import UserError
from fer_tf.workers import cluster


def start(run, folder):
    """The same command twice, with a cache of their own to fill."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]
    command = [sys.executable, "-m", "fer_tf.train", "--pipeline", run.folder / "config.toml", "--out", "run"]
    workers = []
    for index in (0, 1):
        place = json.dumps({"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}})
        environment = os.environ | {"TF_CONFIG": place, "FER_TF_CACHE": str(folder / "cache")}
        with (folder / f"{index}.out").open("w") as out, (folder / f"{index}.err").open("w") as err:
            workers.append(subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=err))
    return workers


def finish(workers):
    try:
        return [worker.wait(400) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()


def scores(folder):
    return np.genfromtxt(folder / "predictions.csv", delimiter=",", skip_header=1)[:, 6:]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["two-stream", "four-channel", "lead"])
def test_two_workers_share_the_work_survive_a_kill_and_match_one(runs, tmp_path, method):
    alone = runs(method)
    workers = start(alone, tmp_path)
    while not list(tmp_path.glob("run/folds/1/*/checkpoint.npz")) and workers[0].poll() is None:
        time.sleep(0.005)
    workers[1].kill()
    assert finish(workers)[0] != 0
    for index in (0, 1):
        assert "This worker preprocesses 7 " in (tmp_path / f"{index}.err").read_text()
    assert "A worker was lost" in (tmp_path / "0.err").read_text()

    assert finish(start(alone, tmp_path)) == [0, 0], (tmp_path / "0.err").read_text()[-2000:]
    assert "Resuming after epoch" in (tmp_path / "0.err").read_text()
    np.testing.assert_allclose(scores(tmp_path / "run"), scores(alone.folder), atol=0.01)
    assert "saved_models/run/1" in (tmp_path / "0.out").read_text() and not (tmp_path / "1.out").read_text()
    served = tf.saved_model.load(tmp_path / "saved_models/run/1").signatures["serving_default"]
    (face,) = fer_tf.load(alone.folder).predict(FORMS["jpeg"])
    answer = served(images=[FORMS["jpeg"]])["probabilities"][0, 0]
    np.testing.assert_allclose(answer, list(face.probabilities.values()), atol=0.01)


@pytest.mark.parametrize("text", ["{", "[]", '{"cluster": {"worker": ["127.0.0.1:1"]}, "task": {"index": 3}}'])
def test_a_wrong_tf_config_is_explained(text, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(UserError, match="TF_CONFIG must name"):
        cluster.__wrapped__()
