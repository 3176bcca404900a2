"""Exports behind the stand-in. FER_TF_SERVING_PYTHON names another Python to run that under, and
FER_TF_SERVER the URL of a real TF Serving that holds the `default` model."""

import base64
import csv
import io
import json
import os
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import FORMS, UPRIGHT, encoded
from PIL import Image
from scenes import call, person
from tiny import METHODS

import fer_tf
from fer_tf import predict
from fer_tf.errors import UserError
from fer_tf.inference.model import TrainedModel
from fer_tf.media import read_video, write_video
from fer_tf.serving import client, export
from fer_tf.vision.alignment import face_shape

TWO_FACES = encoded(Image.fromarray(np.hstack([UPRIGHT, UPRIGHT.resize((150, 240)).rotate(5)])))
BLANK = encoded(Image.new("RGB", (50, 50)))

pytestmark = pytest.mark.timeout(1800)  # The first test also trains, exports and warms up a model of each method.


@pytest.fixture(scope="module")
def served(runs):
    interpreter = os.environ.get("FER_TF_SERVING_PYTHON", sys.executable)
    command = [interpreter, Path(__file__).with_name("stand_in.py"), *(f"{m}={runs(m).export}" for m in METHODS)]
    # Other kernels than ours, as a stock server may well have.
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"TF_ENABLE_ONEDNN_OPTS": "0"}) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1/models"
        finally:
            server.kill()


def b64(data):
    return {"b64": base64.b64encode(data).decode()}


def scores(faces):
    return [list(face.probabilities.values()) for face in faces]


def command(capfd, *words):
    predict.main(list(map(str, words)))
    return list(csv.DictReader(capfd.readouterr().out.splitlines()))


def row_scores(rows):
    return [[float(value) for name, value in row.items() if name.startswith("p_")] for row in rows]


@pytest.mark.parametrize("method", METHODS)
def test_python_the_command_and_the_export_agree_alone_and_in_a_batch(served, runs, method, tmp_path, capfd):
    local, server = fer_tf.load(runs(method).folder), fer_tf.connect(f"{served}/{method}").scorer
    photos = [FORMS["orientation 6"], BLANK, TWO_FACES, b"no image", FORMS["png"]]
    batch = server.ask("serving_default", list(map(b64, photos)))
    assert [answer["status"] for answer in batch] == ["ok", "no_face", "ok", "unreadable", "ok"]
    assert [answer["count"] for answer in batch] == [1, 0, 2, 0, 1]
    assert (batch[0]["labels"][1], batch[0]["probabilities"][1], batch[0]["classes"]) == ("", [0, 0, 0], local.classes)
    for photo, answer in list(zip(photos, batch, strict=True))[::2]:
        faces, count = local.predict(photo), answer["count"]
        (tmp_path / "photo.jpg").write_bytes(photo)
        np.testing.assert_allclose(answer["probabilities"][:count], scores(faces), atol=1e-3)
        np.testing.assert_allclose(answer["boxes"][:count], [face.box for face in faces], atol=1)
        np.testing.assert_allclose(answer["angles"][:count], [(face.yaw, face.roll) for face in faces], atol=0.2)
        assert answer["labels"][:count] == [face.label for face in faces]
    for where in (("--model", runs(method).folder), ("--server", f"{served}/{method}")):
        np.testing.assert_allclose(row_scores(command(capfd, tmp_path / "photo.jpg", *where)), scores(faces), atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_test_clip_gets_the_scores_of_evaluation(served, runs, sheet, method, capfd):
    run, server = runs(method), fer_tf.connect(f"{served}/{method}").scorer
    rows = [row for row in csv.DictReader((run.folder / "predictions.csv").read_text().splitlines()) if row["label"]]
    paths, clips = [sheet.parent / row["source"] for row in rows], []
    for path in paths:
        frames = list(read_video(path))
        pictures = [b64(encoded(Image.fromarray(frame.rgb()))) for frame in frames]
        clips.append({"frames": [*pictures, ""], "times": [*(1e9 + frame.time_s for frame in frames), 0]})
    np.testing.assert_allclose(
        [each["probabilities"] for each in server.ask("clip", clips)], row_scores(rows), atol=1e-3
    )
    for where in (("--model", run.folder), ("--server", f"{served}/{method}")):
        np.testing.assert_allclose(
            row_scores(command(capfd, *paths, "--per", "clip", *where)), row_scores(rows), atol=1e-3
        )


@pytest.mark.parametrize("method", ["two-stream", "static"])
def test_every_frame_through_the_server_equals_every_frame_here(served, runs, sheet, method):
    here, there = fer_tf.load(runs(method).folder), fer_tf.connect(f"{served}/{method}:predict")
    found = [list(each.predict_video(sheet.parent / "clips/take01.mp4")) for each in (here, there)]
    assert len(found[0]) == 12
    np.testing.assert_allclose(*map(scores, found), atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_reference_corrects_the_same_person_to_the_same_scores_here_and_there(served, runs, method):
    here, there = fer_tf.load(runs(method).folder), fer_tf.connect(f"{served}/{method}")
    group, alone = np.hstack([person(0, "happiness", 5), person(1, "happiness", 5)]), person(2, "anger", 9)
    pairs = [(group, person(1)), (group, person(2)), (alone, person(2))]
    rows = [[encoded(Image.fromarray(each)) for each in pair] for pair in pairs]
    rows += [[BLANK, rows[0][1]], [rows[0][0], BLANK], [rows[0][0], b"no image"]]
    answers = there.scorer.ask("referenced", [{"images": b64(image), "references": b64(rest)} for image, rest in rows])
    assert [answer["status"] for answer in answers] == ["ok"] * 3 + ["no_face"] + ["bad_reference"] * 2
    assert [sum(answer["referenced"]) for answer in answers] == [1, 0, 1, 0, 0, 0]
    for (photo, rest), answer in zip(pairs, answers, strict=False):
        faces = here.predict(photo, reference=rest)
        assert answer["referenced"][: answer["count"]] == [face.referenced for face in faces]
        np.testing.assert_allclose(answer["probabilities"][: answer["count"]], scores(faces), atol=1e-3)
        np.testing.assert_allclose(scores(there.predict(photo, reference=rest)), scores(faces), atol=1e-3)


@pytest.mark.parametrize("method", ["two-stream", "static"])
def test_an_analysis_through_the_server_equals_one_here(served, runs, method, tmp_path):
    write_video(tmp_path / "a.mp4", call([(0, 1), (1, 0)], 6), 12)
    recognizers = fer_tf.load(runs(method).folder), fer_tf.connect(f"{served}/{method}")
    here, there = (each.analyze(tmp_path / "a.mp4", rate=5, reference="own").frames for each in recognizers)
    assert len(here) == 10 and here.person.equals(there.person)
    np.testing.assert_allclose(here.filter(like="p_"), there.filter(like="p_"), atol=1e-3)


@pytest.mark.parametrize(
    ("frames", "times", "status"),
    [
        ([BLANK] * 2, [0, 1], "no_face"),
        ([FORMS["png"]], [5], "ok"),
        ([FORMS["png"], b"junk"], [0, 1], "unreadable"),
        ([b""], [0], "unreadable"),
        ([BLANK] * 2, [1, 0], "bad_times"),
        ([BLANK] * 3, [0, 1, 1], "bad_times"),
        ([BLANK, BLANK, FORMS["png"]], [0, 1, 0], "bad_times"),
        ([BLANK] * 4, [0, 1, 0, 2], "bad_times"),
        ([b"never decoded"] * 3001, range(3001), "too_large"),
    ],
    ids=range(9),
)
def test_an_odd_clip_gets_a_status(served, frames, times, status):
    (answer,) = fer_tf.connect(f"{served}/two-stream").scorer.ask(
        "clip", [{"frames": list(map(b64, frames)), "times": list(times)}]
    )
    assert (answer["status"], bool(answer["label"])) == (status, status == "ok")


def test_requests_of_different_lengths_get_their_own_answers_when_merged(served):
    faces = [b64(encoded(UPRIGHT.rotate(3 * n))) for n in range(6)]

    def clip(*steps):
        return {"frames": [faces[step] for step in steps], "times": [step / 12 for step in steps]}

    def ask(clips, wait_s=0):
        body = json.dumps({"signature_name": "cropped_clip", "instances": clips}).encode()
        request = urllib.request.Request(f"{served}/two-stream:predict", body, {"X-Batch-Timeout": str(wait_s)})
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)["predictions"], int(reply.headers["X-Batch-Size"])

    # The second clip of the second request is padded with a later time than its own, which still rises.
    requests = [[clip(0)], [clip(4, 5), clip(0, 1)], [clip(0, 1, 2, 3, 4)], [clip(2, 1, 3)], [clip(1, 2, 3, 4)]]
    alone = [ask([each])[0][0] for clips in requests for each in clips]
    with ThreadPoolExecutor(len(requests)) as threads:
        replies, sizes = zip(*threads.map(lambda clips: ask(clips, 1), requests), strict=True)
    together = [answer for reply in replies for answer in reply]
    assert set(sizes) == {6}
    assert [answer["status"] for answer in together] == ["ok", "ok", "ok", "ok", "bad_times", "ok"]
    np.testing.assert_allclose(*([each["probabilities"] for each in side] for side in (together, alone)), atol=1e-6)


def test_the_client_fills_the_servers_batches_unless_the_model_is_slow(served, monkeypatch):
    server, sizes = fer_tf.connect(f"{served}/static").scorer, []
    with pytest.raises(UserError, match="larger than maximum input batch size 32"):
        server.ask("cropped", [b64(BLANK)] * 33)
    faces, ask = np.random.default_rng(0).integers(0, 256, (40, 48, 48, 1), np.uint8), server.ask
    monkeypatch.setattr(server, "ask", lambda signature, rows: sizes.append(len(rows)) or ask(signature, rows))
    answers = []
    for seconds_a_face, expected in ((0.01, [1, 32, 7]), (1, [1] + [3] * 13)):
        monkeypatch.setattr(client, "time", SimpleNamespace(perf_counter=lambda s=seconds_a_face: s * sum(sizes)))
        server.batch_size, sizes[:] = 1, []
        answers.append(server.score_faces(faces))
        assert sizes == expected
    np.testing.assert_allclose(*answers, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_of_a_long_track_only_the_scored_faces_are_sent(served, runs, method, monkeypatch):
    here, there, sent = fer_tf.load(runs(method).folder).scorer, fer_tf.connect(f"{served}/{method}").scorer, []
    shape, ask = face_shape(here.record.config.preprocess), there.ask
    poses = np.stack([UPRIGHT.rotate(n).resize(shape[:2]) for n in range(7)])[..., : shape[2]]
    faces, times = poses[np.arange(300) % 7], np.arange(300, dtype=np.float32) / 12
    monkeypatch.setattr(there, "ask", lambda signature, rows: sent.extend(rows[0]["frames"]) or ask(signature, rows))
    np.testing.assert_allclose(there.score_track(faces, times), here.score_track(faces, times), atol=1e-3)
    assert sum(len(str(frame)) > 200 for frame in sent) <= 3 * here.record.config.sampling.test_windows


def test_the_client_takes_a_photo_in_any_form(served, tmp_path, monkeypatch):
    there = fer_tf.connect(f"{served}/static")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.png").write_bytes(FORMS["png"])
    expected = scores(there.predict(FORMS["png"]))
    for photo in ("~/a.png", UPRIGHT, np.asarray(UPRIGHT), encoded(UPRIGHT, "bmp"), io.BytesIO(FORMS["png"])):
        np.testing.assert_allclose(scores(there.predict(photo)), expected, atol=1e-6)


def test_runs_whose_names_lose_characters_are_served_under_different_names(runs, tmp_path):
    model = TrainedModel.load(runs("static").folder)
    names = [export.default_name(model, tmp_path / run, tmp_path) for run in ("é 한", "è 한", "a b", "a+b", "a-b")]
    assert len(set(names)) == 5 and names[-1] == "a-b"
    assert all(export.re.fullmatch(r"(model|a-b)-[0-9a-f]{8}", name) for name in names[:-1])


def test_the_servers_own_errors_are_passed_on(served):
    with pytest.raises(UserError, match=r"404.*Servable not found"):
        fer_tf.connect(f"{served}/nothing")
    with pytest.raises(UserError, match=r"(?i)400.*jpeg"):
        fer_tf.connect(f"{served}/static").scorer.ask("serving_default", [b64(FORMS["jpeg"][:2000])])


def test_a_silent_server_times_out_and_a_wrong_url_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UserError, match="timed out"):
        fer_tf.connect(f"127.0.0.1:{silent.getsockname()[1]}", timeout_s=0.2)
    with pytest.raises(UserError, match="Give the server as"):
        fer_tf.connect("file:///nothing")


def test_a_failed_export_leaves_no_version_and_none_is_overwritten(runs, tmp_path, monkeypatch):
    model = TrainedModel.load(runs("static").folder)
    (tmp_path / "m" / "7").mkdir(parents=True)
    monkeypatch.setattr(export, "UNSERVABLE", export.re.compile("Conv2D"))
    with pytest.raises(RuntimeError, match="stock TF Serving"):
        export.export_model(model, "m", tmp_path)
    assert [path.name for path in (tmp_path / "m").iterdir() if path.is_dir()] == ["7"]
    with pytest.raises(UserError, match="name"):
        export.export_model(model, "../m", tmp_path)


@pytest.mark.skipif(not os.environ.get("FER_TF_SERVER"), reason="set FER_TF_SERVER to a TF Serving with `default`")
def test_a_real_server_answers_as_python_does(sheet):
    here, there = fer_tf.load(), fer_tf.connect(os.environ["FER_TF_SERVER"])
    for photo in (FORMS["orientation 6"], TWO_FACES):
        np.testing.assert_allclose(scores(there.predict(photo)), scores(here.predict(photo)), atol=1e-3)
    clip = sheet.parent / "clips/take01.mp4"
    np.testing.assert_allclose(*(scores(each.predict_video(clip, per="clip")) for each in (here, there)), atol=1e-3)
