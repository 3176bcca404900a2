"""Seeded truncations and byte flips. Each ends in an answer or a UserError; any other error fails the test."""

import random
import shutil
from collections import Counter

import numpy as np
import pytest
import trees
from pictures import UPRIGHT, encoded, oriented
from pillow_heif import from_pillow
from tiny import face_clip

import fer_tf
from fer_tf.cli.job import Job
from fer_tf.datasets import open_dataset
from fer_tf.errors import UserError
from fer_tf.inference.inputs import find_inputs
from fer_tf.inference.storage import Stored
from fer_tf.media import read_frames, timing

VIDEOS = {"a.mp4": trees.write_mp4, "a.avi": trees.write_xvid}


def damaged(path, count):
    """Rewrite the file in each way in turn. Headers get more than their share of the flips."""
    whole, chance = path.read_bytes(), random.Random(path.name)
    for _ in range(count):
        content = bytearray(whole)
        for _ in range(flips := chance.choice([0, 1, 1, 8])):
            content[chance.randrange(min(len(whole), chance.choice([300, len(whole)])))] ^= chance.randrange(1, 256)
        path.write_bytes(content if flips else content[: chance.randrange(len(whole))])
        yield
    path.write_bytes(whole)


def refusals(path, count, use):
    refused = 0
    for _ in damaged(path, count):
        try:
            use()
        except UserError:
            refused += 1
    return refused


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", ["jpeg", "png", "webp", "tiff", "gif", "bmp", "heif"])
def test_photos(tmp_path, form):
    path = tmp_path / f"a.{form}"
    if form == "heif":
        from_pillow(UPRIGHT.resize((64, 64))).save(path)
    else:
        path.write_bytes(oriented(6, form) if form in ("jpeg", "png", "webp") else encoded(UPRIGHT, form, quality=None))
    assert refusals(path, 150, lambda: next(read_frames(path)).rgb())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", ["gif", "png", "webp"])
def test_animations(tmp_path, form):
    first, *rest = (UPRIGHT.resize((32, 32)).rotate(angle) for angle in (0, 20, 40))
    first.save(path := tmp_path / f"a.{form}", save_all=True, append_images=rest)
    assert refusals(path, 150, lambda: (timing(path), [frame.rgb() for frame in read_frames(path)]))


@pytest.mark.parametrize("name", VIDEOS)
def test_videos(tmp_path, name):
    VIDEOS[name](path := tmp_path / name, face_clip(0, "happiness"))
    assert refusals(path, 150, lambda: (timing(path), [frame.rgb() for frame in read_frames(path)]))


def test_every_damaged_input_gets_a_row(tmp_path):
    trees.write_mp4(tmp_path / "a.mp4", face_clip(0, "happiness")[:4])
    (tmp_path / "a.jpg").write_bytes(oriented(1))
    job, statuses = Job(fer_tf.load()), Counter()
    for path in tmp_path.iterdir():
        statuses.update(list(job.rows(find_inputs([str(path)])))[-1]["status"] for _ in damaged(path, 15))
    assert statuses["ok"] and statuses["unreadable"] and statuses.total() == 30


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_sheets(tmp_path, suffix):
    name, _ = trees.build_sheet(tmp_path, trees.noise, "photo", suffix=suffix)
    assert refusals(tmp_path / f"labels{suffix}", 150, lambda: open_dataset(name))


@pytest.mark.parametrize("name", ["record.json", "weights.npz"])
def test_a_model_is_refused_or_unchanged(runs, tmp_path, name):
    folder = shutil.copytree(runs("static").folder / "model", tmp_path / "model")
    whole = Stored.load(folder)

    def load():
        model = Stored.load(folder)
        assert model.record == whole.record
        np.testing.assert_equal(model.weights, whole.weights)

    assert refusals(folder / name, 100, load)
