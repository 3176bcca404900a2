"""What `predict` writes, keeps and refuses."""

import csv
import io
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from tiny import outcome
from tqdm import tqdm

import fer_tf
from fer_tf import predict
from fer_tf.errors import UnreadableMedia
from fer_tf.inference.face import Face
from fer_tf.media import Frame, read_image, read_video, to_rgb, write_video
from fer_tf.reporting.cases import Case, Predictions

RELEASED = ["source", "frame", "time_s", "track", "x", "y", "width", "height", "status", "label", "confidence", "p_joy"]
OLD = {"csv": ",".join(RELEASED) + "\nold.png,,,,,,,,no_face,,,\n", "jsonl": json.dumps(dict.fromkeys(RELEASED)) + "\n"}


@pytest.fixture(autouse=True)
def fake(monkeypatch, tmp_path):
    """The command's recognizer, in an empty folder: a face in every picture, after a call of `before_each`."""
    scores = {"happiness": 0.75, "neutral": 0.25}

    def predict_photos(photos, cropped, reference):
        for photo in photos:
            fake.before_each()
            try:
                yield to_rgb(photo).size and [Face((2, 20, 20, 20), scores)]
            except UnreadableMedia as error:
                yield error

    def predict_frames(frames, cropped, reference):
        for number, frame in enumerate(frames):
            fake.before_each()
            yield [Face((2, 20, 20, 20), scores, number, frame.time_s, 0)]

    fake = SimpleNamespace(classes=list(scores), before_each=int)
    fake.predict_photos, fake.predict_frames = predict_photos, predict_frames
    monkeypatch.setattr(fer_tf, "load", lambda model: fake)
    monkeypatch.chdir(tmp_path)
    return fake


run = partial(outcome, predict.main)


def make(*names, grey=100):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = np.full((64, 64, 3), grey, np.uint8)
        write_video(path, [picture] * 5, 10) if path.suffix == ".mp4" else Image.fromarray(picture).save(path)


def rows(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file) if name.endswith("csv") else map(json.loads, file))


def sources(name):
    return [row["source"] for row in rows(name)]


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def on_call(number, action):
    calls = count(1)
    return lambda: next(calls) == number and action()


def ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize("kind", OLD)
def test_the_old_file_stays_until_the_new_one_is_whole(fake, capfd, kind):
    make("a.png", "b.png")
    output, kept = Path(f"rows.{kind}"), f"rows.partial.{kind}"
    output.write_text(OLD[kind])
    output.chmod(0o600)
    seen = []
    fake.before_each = on_call(2, lambda: seen.extend(sources(kept)) or ctrl_c())
    assert run(".", "--output", output) == 130
    assert output.read_text() == OLD[kind] and seen == sources(kept) == ["a.png"] and kept in capfd.readouterr().err
    assert run(".", "--output", output) == 0
    assert sources(output.name) == ["a.png", "b.png"] and output.stat().st_mode & 0o777 == 0o600
    assert names() == ["a.png", "b.png", output.name, kept] and sources(kept) == ["a.png"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", b"path,label\na.png,joy\n"),
        ("checked.csv", ",".join([*RELEASED, "my_label"]).encode()),
        ("excel.csv", "path,label".encode("utf-16")),
        ("labels.jsonl", b'{"source": "a.png", "label": "joy"}\n'),
        ("broken.jsonl", b"{\xff"),
    ],
)
def test_another_file_is_refused_before_the_model_is_loaded(monkeypatch, name, content):
    make("a.png")
    Path(name).write_bytes(content)
    monkeypatch.setattr(fer_tf, "load", pytest.fail)
    assert "not replaced" in run("a.png", "--output", name) and Path(name).read_bytes() == content


def test_a_sheet_that_appears_during_the_run_is_kept_too(fake):
    make("a.png")
    fake.before_each = partial(Path("rows.csv").write_text, "path,label")
    assert "not replaced" in run("a.png", "--output", "rows.csv")
    assert Path("rows.csv").read_text() == "path,label" and sources("rows.partial.csv") == ["a.png"]


def test_a_link_and_a_named_pipe_are_written_through():
    make("a.png")
    Path("link.csv").symlink_to("disk/rows.csv")
    assert run("a.png", "--output", "link.csv") == run("a.png", "--output", "link.csv") == 0
    assert Path("link.csv").is_symlink() and sources("disk/rows.csv") == ["a.png"]
    os.mkfifo("pipe.csv")
    with ThreadPoolExecutor() as thread:
        read = thread.submit(sources, "pipe.csv")
        assert run("a.png", "--output", "pipe.csv") == 0 and read.result() == ["a.png"]


def test_two_runs_at_once_do_not_mix_their_rows(fake):
    make("a.png", "b.png", "a-longer-name.png")
    fake.before_each = on_call(2, lambda: run(*["a-longer-name.png"] * 3, "--output", "rows.csv"))
    assert run("a.png", "b.png", "--output", "rows.csv") == 0
    assert sources("rows.csv") == ["a.png", "b.png"] and not list(Path().glob("*partial*"))


def test_a_failed_write_keeps_the_old_file_and_whole_rows():
    resource = pytest.importorskip("resource")
    make("a.png")
    Path("rows.csv").write_text(OLD["csv"])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        message = run(*["a.png"] * 50, "--output", "rows.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Cannot write rows.csv" in message and Path("rows.csv").read_text() == OLD["csv"]
    assert {(row["p_neutral"], row["reason"]) for row in rows("rows.partial.csv")} == {("0.25", "")}


def test_ctrl_c_completes_a_cameras_files_and_each_recording_is_kept(fake, monkeypatch):
    frames = [Frame(n / 10, partial(np.zeros, (64, 64, 3), np.uint8)) for n in range(9)]
    monkeypatch.setattr("fer_tf.cli.job.open_clip", lambda number: frames)
    for _ in range(2):
        fake.before_each = on_call(4, ctrl_c)
        assert run("camera:0", "--output", "rows.csv", "--annotate", "out") == 0
    assert sources("rows.csv") == ["camera:0"] * 3
    assert names("out")[::2] == ["camera-2.annotated.mp4", "camera.annotated.mp4"]


@pytest.mark.parametrize("kind", OLD)
def test_an_unreadable_input_is_explained_and_fails_the_finished_run(capfd, kind):
    make("b.png")
    Path("a.png").write_text("not a picture")
    assert run(".", "--output", f"rows.{kind}") == 3
    broken, sound = rows(f"rows.{kind}")
    assert (broken["status"], sound["status"]) == ("unreadable", "ok") and "1 of 2" in capfd.readouterr().err
    assert "not an image" in broken["reason"] and not sound["reason"]
    assert list(sound) == [*RELEASED[:-1], "p_happiness", "p_neutral", "yaw", "roll", "referenced", "reason"]


def test_a_carriage_return_in_a_name_stays_in_its_row(capfd):
    make("a\rb.png")
    assert run(".") == 0
    report = Predictions(["joy"], [Case("a\rb.png", None, "1", "joy", "ok")], np.ones((1, 1)), {}).to_csv()
    for text in (capfd.readouterr().out, report):
        assert [row["source"] for row in csv.DictReader(io.StringIO(text, newline=""))] == ["a\rb.png"]


@pytest.mark.parametrize(
    ("name", "drawn"), [("x.jpg", "annotated.jpg"), ("x.png", "annotated.png"), ("x.mp4", "annotated.mp4")]
)
def test_an_annotation_is_replaced_only_by_that_of_the_same_input(name, drawn):
    def greys():
        read = (lambda path: next(read_video(path)).rgb()) if name == "x.mp4" else read_image
        paths = [Path("out", f"{stem}.{drawn}") for stem in ("x", "x-2", "x-3", "x-4")]
        return [read(path)[-1, -1, 0] for path in paths if path.exists()]

    make(f"a/{name}", grey=50)
    make(f"b/{name}", grey=150)
    for given in ("a", "b", Path("b", name).absolute(), "a"):
        assert run(given, "--annotate", "out") == 0
    assert greys() == pytest.approx([50, 150], abs=5)
    make(f"a/{name}", grey=250)  # As from the next memory card.
    assert run("a", "--annotate", "out") == 0 and greys() == pytest.approx([50, 150, 250], abs=5)


def test_a_stopped_rerun_keeps_the_whole_annotated_video(fake):
    make("a.mp4")
    run("a.mp4", "--annotate", "out")
    fake.before_each = on_call(3, ctrl_c)
    assert run("a.mp4", "--annotate", "out") == 130
    assert [len(list(read_video(Path(f"out/{stem}.annotated.mp4")))) for stem in ("a", "a.partial")] == [5, 2]


def test_annotations_are_scored_only_when_asked_for_by_themselves():
    make("a.png", "b.mp4")
    for folder in ("out", "out", "."):
        assert run(".", "--annotate", folder, "--output", "rows.csv") == 0
        assert set(sources("rows.csv")) == {"a.png", "b.mp4"}
    assert names("out") == ["a.annotated.png", "b.annotated.mp4", "b.timeline.png"]
    run(*Path().glob("[ab].*"), "--output", "rows.csv")
    assert set(sources("rows.csv")) == {"a.png", "b.mp4"}
    assert run("a.annotated.png", "--output", "rows.csv") == 0 and sources("rows.csv") == ["a.annotated.png"]
    assert "only annotations" in run("out")


def test_a_timeline_among_frames_is_not_a_frame():
    make("take/1.png", "take/2.png")
    for _ in range(2):
        assert run("take", "--fps", 10, "--annotate", "take", "--output", "rows.csv") == 0
    assert [row["time_s"] for row in rows("rows.csv")] == ["0.0", "0.1"] and len(names("take")) == 4


@pytest.mark.parametrize("given", ["videos/a.mp4", "videos", "with_poster", "clips", "clips/one/1.png", "camera:0"])
def test_fps_is_refused_where_it_means_nothing(monkeypatch, given):
    make("videos/a.mp4", "with_poster/a.jpg", "clips/one/1.png")
    shutil.copy("videos/a.mp4", "with_poster")
    monkeypatch.setattr(fer_tf, "load", pytest.fail)
    assert "--fps gives the rate of a folder" in run(given, "--fps", 5)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_drawn_on_a_terminal_alone(monkeypatch, capsys, terminal):
    make("a.png", "b.mp4")
    monkeypatch.setattr("fer_tf.cli.job.tqdm", lambda *given, **named: tqdm(*given, **named | {"delay": 0}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert run(".", "--output", "rows.csv") == 0 and bool(capsys.readouterr().err) == terminal
