"""`analyze` from end to end on a synthetic call, with parts of a second in place of a minute."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import trees
from PIL import Image
from scenes import EMPTY, SIDE, beep_time, call, person, write_with_beep
from tiny import outcome

import fer_tf
from fer_tf import analyze
from fer_tf.analysis import observing, settings, work
from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.errors import UserError
from fer_tf.media import read_video, write_video

SEATINGS = [(0, 1), (1, 0), (None, 2), (2, 0)]  # A second each.


@pytest.fixture(scope="module")
def recognizer():
    return fer_tf.load()


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    write_with_beep(path := tmp_path_factory.mktemp("call") / "call.mp4", call(SEATINGS, 10), 10, 2.5)
    return path


@pytest.fixture(autouse=True)
def setting(recognizer, monkeypatch, tmp_path):
    monkeypatch.setattr(
        fer_tf, "load", lambda model, load=fer_tf.load: recognizer if model == "default" else load(model)
    )
    monkeypatch.setattr(observing, "PART_S", 0.8)
    monkeypatch.setattr(settings, "RATE", 5)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def written(monkeypatch):
    """The names of the files that work is kept in, as they are written. It stops before the one at `stop_at`."""

    class Written(list):
        stop_at = None

    def write(path, arrays):
        if len(names) == names.stop_at:
            raise KeyboardInterrupt
        names.append(path.stem)
        write_arrays(path, arrays)

    names = Written()
    monkeypatch.setattr(work, "write_arrays", write)
    return names


run = partial(outcome, analyze.main)


def results(folder):
    return [Path(folder, name).read_bytes() for name in ("frames.csv", "episodes.csv", "people.csv", "report.html")]


def test_people_keep_their_numbers_through_swaps_absences_and_parts(recognizer, recording):
    study = recognizer.analyze(recording)
    frames = study.frames
    seated = [SEATINGS[int(time_s)][x // SIDE] + 1 for time_s, x in zip(frames.time_s, frames.x, strict=True)]
    assert frames.person.tolist() == seated and sorted(set(frames.frame)) == list(range(0, 40, 2))
    assert frames.track.nunique() == 7 and frames.referenced.isna().all()
    assert study.people[["first_s", "last_s", "seen_s"]].to_numpy().tolist() == [[0, 4, 3], [0, 2, 2], [2, 4, 2]]
    np.testing.assert_allclose(study.people.filter(like="share_").sum(axis=1), 1, atol=1e-3)
    assert len(study.plot().axes[0].get_yticks()) == 3 and not list(Path().iterdir())


def test_the_command_writes_what_python_gives_and_keeps_no_appearance(recognizer, recording):
    assert run(recording, "--out", "out", "--from", "0:01", "--to", 3, "--rate", 2, "--annotate") == 0
    study = recognizer.analyze(recording, rate=2, start_s=1, stop_s=3)
    assert sorted(set(study.frames.time_s)) == [1, 1.5, 2, 2.5]
    for name in ("frames", "episodes", "people"):
        assert Path(f"out/{name}.csv").read_text() == getattr(study, name).to_csv(index=False, lineterminator="\n")
    (kept,) = Path("out").rglob("*.npz")
    assert "appearances" not in read_arrays(kept)

    drawn = list(read_video(Path("out/call.annotated.mp4")))
    assert len(drawn) == 20 and beep_time("out/call.annotated.mp4") == pytest.approx(1.5, abs=0.03)
    assert np.abs(np.float32(drawn[3].rgb()) - call(SEATINGS, 10)[13]).max() > 100
    before = Path("out/call.annotated.mp4").stat().st_mtime_ns
    run(recording, "--out", "out", "--from", 1, "--to", 3, "--rate", 2, "--annotate")
    assert [path.stat().st_mtime_ns for path in Path("out").glob("*.mp4")] == [before]


def test_stopped_before_any_write_it_resumes_to_the_same_results_and_repeats_none(recording, written):
    run(recording, "--out", "whole")
    everything = written[:]
    assert len(everything) > 4
    for stop_at in (1, 3, len(everything) - 1):
        written[:], written.stop_at = [], stop_at
        assert run(recording, "--out", stop_at) == 130 and not list(Path(str(stop_at)).glob("*.csv"))
        written.stop_at = None
        assert run(recording, "--out", stop_at) == 0 == run(recording, "--out", stop_at)
        assert results(str(stop_at)) == results("whole")
        assert written[: len(everything) - 1] == everything[:-1] and len(written) <= len(everything) + 1


@pytest.mark.slow
def test_killed_at_random_it_resumes_to_the_same_results(tmp_path):
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", call(SEATINGS * 4, 10), 10)
    program = "from fer_tf import analyze; from fer_tf.analysis import observing as o; o.PART_S = 1; analyze.main()"
    command, random, kills = [sys.executable, "-c", program, "a.mp4", "b.mp4", "--out"], np.random.default_rng(0), 0

    def parts():
        return {name for *_, names in os.walk("killed") for name in names if name[0].isdecimal()}

    subprocess.run([*command, "whole"], check=True)
    while not Path("killed/report.html").exists():
        before = parts()
        with subprocess.Popen([*command, "killed"]) as process:
            while process.poll() is None and parts() == before:
                time.sleep(0.05)
            time.sleep(random.uniform(0, 2))
            process.kill()
        kills += process.returncode != 0
    assert kills and results("killed") == results("whole")


def test_damaged_work_a_replaced_recording_and_other_settings_are_done_again(written):
    write_video(Path("a.mp4"), [person(0)] * 3, 5)
    run("a.mp4", "--out", "out")
    first = results("out")
    next(Path("out").rglob("findings.npz")).write_bytes(b"damaged")
    assert run("a.mp4", "--out", "out") == 0 and results("out") == first
    write_video(Path("a.mp4"), call([(0, 1)], 4), 5)
    for rate, rows in ((5, 8), (2.5, 4), (5, 8)):
        run("a.mp4", "--out", "out", "--rate", rate)
        assert len(pd.read_csv("out/frames.csv")) == rows
    assert written.count("findings") == 4


def test_two_runs_on_one_folder_do_each_recording_once_and_both_get_all(recognizer, written):
    for number in range(3):
        write_video(Path(f"{number}.mp4"), [person(number)] * 4, 5)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: recognizer.analyze(".", out="out"), range(2))
    assert written.count("findings") == 3 == len(first.people) and first.frames.equals(second.frames)


@pytest.mark.parametrize(
    ("reference", "start_s", "expected"),
    [
        ("own", 0, [True] * 3),
        ("0-1", 0, [True, True, False]),
        ("0-1", 2, [False, True]),
        ("2.png", 0, [False, False, True]),
    ],
)
def test_a_reference_corrects_those_whom_it_shows(recognizer, recording, reference, start_s, expected):
    Image.fromarray(person(2)).save("2.png")
    assert recognizer.analyze(recording, reference=reference, start_s=start_s).people.referenced.tolist() == expected


def test_every_recording_of_a_messy_folder_gets_a_status(capfd):
    trees.write(Path("in/broken.mp4"), b"not a video")
    trees.write_photo(Path("in/photo.png"), person(0))
    write_video(Path("in/empty.mp4"), [EMPTY] * 5, 5)
    write_video(Path("in/one-frame.mp4"), [person(0)], 5)
    trees.write_xvid(cut := Path("in/cut.avi"), [np.roll(person(0), n % 2, 0) for n in range(30)])
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 6 // 10])
    assert run("in", "--out", "out", "--annotate", "--reference", "own") == 3
    statuses = pd.read_csv("out/frames.csv").replace({"status": {"unsure": "ok"}}).groupby("source").status.unique()
    assert {Path(source).stem: each.tolist() for source, each in statuses.items()} == {
        "broken": ["unreadable"],
        "cut": ["ok", "unreadable"],
        "empty": ["no_face"],
        "one-frame": ["ok"],
    }
    assert capfd.readouterr().err.count("Cannot read") == 2 and "cut off" in Path("out/report.html").read_text("utf-8")


def test_mistakes_get_one_message_and_cost_no_file(recognizer, recording):
    trees.write(Path("mine/people.csv"), b"name,age\n")
    trees.write_photo(Path("wall.png"), EMPTY)
    shutil.copy(recording, "a.mp4")
    for words, cause in {
        "a.mp4 --out mine": "not replaced",
        "a.mp4 --out a.mp4": "is a file",
        "wall.png --out out": "no video",
        "camera:0 --out out": "not a file",
        "b.mp4 --out out": "does not exist",
        "a.mp4 --out out --reference wall.png": "shows no face",
        "a.mp4 --out out --from 3 --to 1": "end after",
    }.items():
        assert cause in run(*words.split())
    assert Path("mine/people.csv").read_text() == "name,age\n" and not Path("out").exists()
    assert "no frames from 60 s" in recognizer.analyze("a.mp4", start_s=60).unreadable["a.mp4"]
    with pytest.raises(UserError, match="need a folder"):
        recognizer.analyze("a.mp4", annotate=True)


def test_a_model_that_reads_motion_gets_its_own_frames_and_answers_at_the_rate(runs):
    for number in range(24):
        trees.write_photo(Path(f"take/{number}.png"), person(0, "surprise", number // 2))
    assert run("take", "--fps", 12, "--rate", 3, "--model", runs("two-stream").folder, "--out", "out") == 0
    frames = pd.read_csv("out/frames.csv")
    assert frames.frame.tolist() == list(range(0, 24, 4)) and set(frames.track) == {0}


def test_speech_in_real_clips_makes_few_episodes(recognizer, real_data, monkeypatch):
    monkeypatch.undo()
    study = recognizer.analyze([real_data / "cremad", real_data / "video"])
    assert len(study.people) == 8 and study.episodes.source.value_counts().max() <= 3
