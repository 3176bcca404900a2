"""Writes that really fail. Each ends the command with one message, and the same command finishes afterwards."""

import os
import subprocess
import sys

import pytest

from fer_tf import train

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and mounts")


def assert_one_message(done, cause):
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr[-3000:]
    assert done.stderr.splitlines()[-1].startswith("error: Cannot write /") and cause in done.stderr


def test_a_limit_on_file_size_ends_prepare(sheet, tmp_path):
    limited = "import resource, fer_tf.prepare as p; resource.setrlimit(resource.RLIMIT_FSIZE, [9999] * 2); p.main()"
    command, cache = [sys.executable, "-Bc", limited, "--dataset", sheet], {"FER_TF_CACHE": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | cache, timeout=120)
    assert_one_message(done, "File too large")
    assert not list(tmp_path.rglob(".draft-*"))


@pytest.fixture
def disk(tmp_path):
    """A function that gives a small file system that many kilobytes, and its folder."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "small", tmp_path], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    yield lambda size: subprocess.run(["mount", "-o", f"remount,size={size}k", tmp_path], check=True)
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_train_stops_at_each_kind_of_write_to_a_full_disk_and_goes_on_with_more_room(runs, disk, tmp_path, monkeypatch):
    unbroken, places = runs("static"), []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path / "cache"))
    for size in (4, 100, 400, 700, 1000, 2500):
        disk(size)
        with pytest.raises(SystemExit, match=r"Cannot write .*: No space left on device. Make room") as stop:
            train.main(["--pipeline", str(unbroken.folder / "config.toml"), "--out", "run"])
        places.append(str(stop.value))
        assert not list(tmp_path.rglob(".draft-*"))
    for place in (".tfrecord", "checkpoint.npz", "saved_models/run"):
        assert any(place in message for message in places), places
    disk(50_000)
    train.main(["--pipeline", str(unbroken.folder / "config.toml"), "--out", "run"])
    assert (tmp_path / "run/predictions.csv").read_text() == (unbroken.folder / "predictions.csv").read_text()
    assert [path.name for path in tmp_path.glob("saved_models/run/[!.]*")] == ["1"]


def test_a_full_disk_while_the_demo_is_made(disk, tmp_path, monkeypatch):
    monkeypatch.setenv("FER_TF_CACHE", str(tmp_path))
    with pytest.raises(SystemExit, match=r"Cannot write .*mp4: No space left"):
        train.main(["--dataset", "demo"])
