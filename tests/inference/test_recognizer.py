"""The model in the package, on pictures and videos as people have them."""

import csv
import json
import re
import shutil
import sys
from contextlib import nullcontext
from itertools import islice
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
import tensorflow as tf
import trees
from pictures import FORMS, UPRIGHT, encoded
from PIL import Image
from tiny import face_clip, python

import fer_tf
from fer_tf import predict
from fer_tf.config import Preprocess
from fer_tf.errors import UnreadableMedia
from fer_tf.media import Frame, read_image, read_video, to_rgb, video_writer
from fer_tf.vision import follower

FACE = face_clip(0, "happiness")[-1]
GREY = np.full((160, 160, 3), 110, np.uint8)


@pytest.fixture(scope="module")
def recognizer():
    return fer_tf.load()


def scores(face):
    return list(face.probabilities.values())


def command(capfd, *words, unreadable=False):
    with pytest.raises(SystemExit, match=r"^3$") if unreadable else nullcontext():
        predict.main(list(map(str, words)))
    return list(csv.DictReader(capfd.readouterr().out.splitlines()))


def test_one_picture_in_every_form_gets_the_same_scores(recognizer, tmp_path):
    (tmp_path / "a.PNG").write_bytes(FORMS["png"])
    with av.open(str(tmp_path / "lossless.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=UPRIGHT.width, height=UPRIGHT.height, pix_fmt="bgr0")
        container.mux([*stream.encode(av.VideoFrame.from_image(UPRIGHT)), *stream.encode()])
    forms = [tmp_path / "a.PNG", str(tmp_path / "a.PNG"), UPRIGHT, np.asarray(UPRIGHT), FORMS["rgba"]]
    forms += [encoded(UPRIGHT, "webp", lossless=True)]
    faces = [*(recognizer.predict(form)[0] for form in forms), *recognizer.predict_video(tmp_path / "lossless.mkv")]
    (expected,) = recognizer.predict(FORMS["png"])
    assert len(faces) == len(forms) + 1 and sum(scores(expected)) == pytest.approx(1, abs=1e-5)
    for face in faces:
        assert face.box == expected.box and scores(face) == pytest.approx(scores(expected), abs=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_any_orientation_or_colour_mode_reads_as_the_upright_rgb_picture(recognizer, form):
    reference = UPRIGHT.convert("L").convert("RGB") if "grey" in form or form == "16-bit" else UPRIGHT
    assert np.abs(np.float32(to_rgb(FORMS[form])) - reference).mean() < 6
    ((face,), (expected,)) = recognizer.predict(FORMS[form]), recognizer.predict(reference)
    assert face.box == pytest.approx(expected.box, abs=5)


def test_real_photos(recognizer, real_data):
    found = {path.stem: recognizer.predict(path) for path in (real_data / "photos").iterdir()}
    assert [name for name, faces in sorted(found.items()) if not faces and name != "profile_low_light"] == [
        "noface_cat",
        "noface_coffee",
        "noface_rocket",
    ]
    assert [len(found[name]) for name in ("group_three_crew", "group_two_large", "small_face_with_dog")] == [3, 2, 1]
    assert {face.label for face in found["group_three_crew"] + found["single_astronaut"]} <= {"happiness", "neutral"}
    assert found["single_astronaut"][0].label == "happiness"


@pytest.mark.parametrize(
    ("name", "clips"),
    [
        ("default", {"cremad/1001_DFA_HAP_XX.flv": "happiness"}),
        pytest.param(
            "default",
            {"cremad/1001_DFA_NEU_XX.flv": "neutral"},
            marks=pytest.mark.xfail(reason="its classifier for clips says anger, as the card reports", strict=True),
        ),
        # An actor whom it has seen, so this checks its weights and preprocessing, not its accuracy.
        ("ravdess", {"video/surprise-720p.mp4": "surprise", "video/neutral-720p.mp4": "neutral"}),
    ],
)
def test_each_shipped_model_labels_real_clips(real_data, name, clips):
    shipped = fer_tf.load(name)
    assert {clip: next(shipped.predict_video(real_data / clip, per="clip")).label for clip in clips} == clips


def test_other_cpu_kernels_follow_a_real_face_to_the_same_scores(recognizer, real_data):
    clip = real_data / "cremad" / "1001_DFA_DIS_XX.flv"
    program = "import fer_tf, sys; print([f.confidence for f in fer_tf.load().predict_video(sys.argv[1])])"
    theirs = json.loads(python("-c", program, clip, TF_ENABLE_ONEDNN_OPTS="0").stdout)
    ours = [face.confidence for face in recognizer.predict_video(clip)]
    assert np.isclose(ours, theirs, 0, 1e-5).mean() > 0.9  # A pose may lie on a line of its grid.


def test_a_real_photo_of_48_megapixels_or_filled_by_the_face(recognizer, real_data):
    photo = Image.open(real_data / "photos" / "single_astronaut.png")
    huge = Image.new("RGB", (8000, 6000))
    huge.paste(photo.resize((5120, 5120)))
    face = recognizer.predict(huge)[0]
    assert face.label == "happiness" and face.box == pytest.approx((1820, 620, 850, 1100), abs=90)
    (face,) = recognizer.predict(photo.crop((178, 66, 268, 170)))
    assert face.label == "happiness" and min(face.box) >= 0 and face.box[0] + face.box[2] <= 90


def test_a_real_clip_turned_or_squeezed_keeps_its_one_track(recognizer, real_data, tmp_path):
    path = real_data / "cremad" / "1001_DFA_HAP_XX.flv"
    faces, frames = list(recognizer.predict_video(path)), list(read_video(path))
    assert [(face.frame, face.time_s, face.track) for face in faces] == [(n, f.time_s, 0) for n, f in enumerate(frames)]
    trees.write_xvid(tmp_path / "dvd.avi", [frame.rgb() for frame in frames])
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "15"}, width=360, height=480)
        stream.set_display_rotation(90)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.rot90(frame.rgb(), -1).copy(), format="rgb24")))
        container.mux(stream.encode())
    for name in ("dvd.avi", "phone.mp4"):
        again = list(recognizer.predict_video(tmp_path / name))
        assert np.abs(np.subtract([face.box for face in again], [face.box for face in faces])).mean() < 3
        assert np.abs(np.subtract(list(map(scores, again)), list(map(scores, faces)))).mean() < 0.03


def test_a_messy_folder_gives_a_status_for_each_real_input(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "=1+1.jpg": FORMS["jpeg"],
        "<b>é, 얼굴 [1].JPG": FORMS["jpeg"],
        "cut.jpg": FORMS["jpeg"][:3000],
        "empty.mp4": b"",
    }
    files |= {
        "blank.png": encoded(Image.fromarray(GREY)),
        "dot.png": encoded(Image.new("L", (1, 1))),
        "notes.txt": b"a",
    }
    for name, content in files.items():
        trees.write(tmp_path / name, content)
    trees.add_junk(tmp_path, "clip.avi")
    rows = command(capfd, ".", "--annotate", "out", unreadable=True)
    assert {row["source"]: row["status"] for row in rows} == {
        "'=1+1.jpg": "ok",
        "<b>é, 얼굴 [1].JPG": "ok",
        "cut.jpg": "unreadable",
        "empty.mp4": "unreadable",
        "blank.png": "no_face",
        "dot.png": "no_face",
    }
    assert all(bool(row["label"]) == bool(row["p_anger"]) == (row["status"] == "ok") for row in rows)
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_a_video_is_annotated_for_a_browser_with_its_own_times(tmp_path):
    times = [0, 0.04, 0.2, 0.25, 0.5]
    with video_writer(tmp_path / "a.mov") as write:
        for time in times:
            write(time, FACE)
    shutil.copy(tmp_path / "a.mov", tmp_path / "a.mp4")
    predict.main([str(tmp_path), "--annotate", str(tmp_path / "out"), "--output", str(tmp_path / "rows.jsonl")])
    rows = list(map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines()))
    assert [row["time_s"] for row in rows] == times * 2
    assert list(rows[0])[:11] == [
        "source",
        "frame",
        "time_s",
        "track",
        "x",
        "y",
        "width",
        "height",
        "status",
        "label",
        "confidence",
    ]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        f"{stem}.{ending}" for stem in ("a", "a-2") for ending in ("annotated.mp4", "timeline.png")
    }
    drawn = tmp_path / "out" / "a.annotated.mp4"
    with av.open(str(drawn)) as container:
        assert (container.streams.video[0].name, container.streams.video[0].cctx.pix_fmt) == ("h264", "yuv420p")
    assert drawn.read_bytes().index(b"moov") < drawn.read_bytes().index(b"mdat")
    assert [frame.time_s for frame in read_video(drawn)] == pytest.approx(times, abs=1e-3)
    assert np.abs(np.float32(next(read_video(drawn)).rgb()) - FACE).max() > 80
    assert read_image(tmp_path / "out" / "a.timeline.png").shape[1] == 1000


def test_a_face_in_one_frame_alone_is_nobody_and_the_main_face_comes_first(recognizer, tmp_path):
    small = np.pad(cv2.resize(face_clip(1, "anger")[0], (120, 120)), [(20, 20), (20, 20), (0, 0)], constant_values=110)
    pictures = [
        np.hstack([small, FACE if n >= 3 else GREY, FACE[:, ::-1] if n == 0 else GREY, *[GREY] * 3]) for n in range(20)
    ]
    trees.write_mp4(tmp_path / "a.mp4", pictures, fps=6)
    assert {face.box[0] // 160 for face in recognizer.predict_video(tmp_path / "a.mp4")} == {0, 1}
    assert [face.box[0] // 160 for face in recognizer.predict_video(tmp_path / "a.mp4", per="clip")] == [1, 0]


def test_motion_never_crosses_a_cut(runs):
    two_stream = fer_tf.load(runs("two-stream").folder)
    first, second = face_clip(0, "surprise"), [rgb // 2 for rgb in face_clip(1, "disgust")]

    def answers(pictures):
        frames = (Frame(n / 12, lambda rgb=rgb: rgb) for n, rgb in enumerate(pictures))
        return [scores(face) for (face,) in two_stream.predict_frames(frames)]

    np.testing.assert_allclose(answers(first + second), answers(first) + answers(second), atol=1e-3)


def test_answers_come_while_an_endless_video_is_read(recognizer):
    def endless():
        for number in range(100):
            yield Frame(number / 30, lambda: FACE)
        pytest.fail("read far ahead of its answers")

    assert [faces[0].frame for faces in islice(recognizer.predict_frames(endless()), 40)] == list(range(40))


def test_photos_of_new_sizes_cause_no_tracing(recognizer):
    recognizer.predict(UPRIGHT)
    before = recognizer.scorer.score_faces.experimental_get_tracing_count()
    for count, side in enumerate(range(150, 300, 37), 1):
        assert len(recognizer.predict(np.hstack([UPRIGHT.resize((side, side + 20))] * count))) == count
    assert recognizer.scorer.score_faces.experimental_get_tracing_count() == before


def test_a_folder_of_videos_is_not_a_clip_without_faces(recognizer, tmp_path):
    trees.write_mp4(tmp_path / "a.mp4", [FACE] * 2)
    with pytest.raises(UnreadableMedia, match="frames"):
        list(recognizer.predict_video(tmp_path))


def test_a_crowd_past_the_limit_is_refused(recognizer, monkeypatch):
    monkeypatch.setattr(follower, "MAX_FACES", 1)
    with pytest.raises(UnreadableMedia, match="limit of 1 faces"):
        recognizer.predict(np.hstack([FACE, FACE]))


def test_a_cropped_picture_is_taken_whole(recognizer):
    (face,) = recognizer.predict(GREY[:48, :48, 0], cropped=True)
    assert face.box == (0, 0, 48, 48)
    with pytest.raises(ValueError, match="float32"):
        recognizer.predict(np.float32(FACE))


def test_a_mock_camera_is_read_until_it_stops_and_then_released(capfd, monkeypatch):
    pictures, released = iter([(True, FACE[..., ::-1].copy())] * 3), []
    camera = SimpleNamespace(read=lambda: next(pictures, (False, None)), release=lambda: released.append(True))
    monkeypatch.setattr(cv2, "VideoCapture", {1: camera}.get)
    rows = command(capfd, "camera:1")
    assert [row["frame"] for row in rows] == ["0", "1", "2"] and released
    assert float(rows[0]["p_happiness"]) == pytest.approx(
        fer_tf.load().predict(FACE)[0].probabilities["happiness"], abs=1e-5
    )


def test_prediction_needs_no_home_and_prints_nothing_but_rows(tmp_path):
    (tmp_path / "a.jpg").write_bytes(FORMS["jpeg"])
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "FER_TF_CACHE"], "/dev/null/home")
    done = python("-m", "fer_tf.predict", "a.jpg", cwd=tmp_path, **nowhere)
    assert (done.returncode, done.stderr) == (0, "")
    assert [row["status"] for row in csv.DictReader(done.stdout.splitlines())] == ["ok"]


def test_a_video_that_breaks_keeps_its_rows_and_a_folder_can_be_a_clip(tmp_path, capfd):
    for number in range(5):
        trees.write_photo(tmp_path / "take" / f"{number}.png", FACE)
    assert [row["time_s"] for row in command(capfd, tmp_path / "take", "--fps", 10, "--per", "clip")] == ["0.2"]
    trees.write(tmp_path / "take" / "3.png", b"damaged")
    rows = command(capfd, tmp_path / "take", "--fps", 10, unreadable=True)
    assert [row["status"] for row in rows] == ["ok"] * 3 + ["unreadable"]


@pytest.mark.parametrize("per", ["frame", "clip"])
def test_a_cut_off_video_is_scored_and_drawn_and_its_row_names_the_time(tmp_path, capfd, per):
    trees.write_xvid(tmp_path / "a.avi", [np.roll(FACE, n % 2, 0) for n in range(30)])
    whole = (tmp_path / "a.avi").read_bytes()
    (tmp_path / "a.avi").write_bytes(whole[: len(whole) * 6 // 10])
    *scored, last = command(capfd, tmp_path / "a.avi", "--per", per, "--annotate", tmp_path, unreadable=True)
    assert {row["status"] for row in scored} == {"ok"} and (tmp_path / "a.annotated.mp4").exists()
    assert last["status"] == "unreadable" and re.search(r"\d s\b", last["reason"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on data memory")
def test_inputs_past_each_limit_are_refused_under_a_memory_cap(tmp_path):
    Image.new("1", (12_000, 12_000)).save(tmp_path / "pixels.png")
    Image.fromarray(np.tile(cv2.resize(FACE[30:130, 35:125], (45, 50)), (17, 17, 1))).save(tmp_path / "faces.png")
    capped = "import resource, fer_tf.predict as p; resource.setrlimit(resource.RLIMIT_DATA, [2**31] * 2); p.main()"
    done = python("-c", capped, ".", "--per", "clip", cwd=tmp_path)
    assert [row["status"] for row in csv.DictReader(done.stdout.splitlines())] == ["unreadable"] * 2
    for limit in ("80 megapixels", "256 faces"):
        assert limit in done.stderr


def test_a_follower_first_made_while_tracing_works_afterwards():
    settings = Preprocess(size=33)
    tf.function(lambda: follower.follower(settings, True) and None)()
    assert len(follower.follower(settings, True).whole_clip([Frame(0.0, lambda: FACE)]).ids) == 1


def test_many_photos_get_the_answers_of_each_alone_in_order(recognizer):
    kinds = [FACE, GREY, b"no image", np.hstack([FACE, FACE[:, ::-1]]), UPRIGHT]
    photos = [kinds[n] for n in np.random.default_rng(0).integers(len(kinds), size=40)]
    for photo, faces in zip(photos, recognizer.predict_photos(photos), strict=True):
        if photo is kinds[2]:
            assert isinstance(faces, UnreadableMedia)
        else:
            alone = recognizer.predict(photo)
            assert [face.box for face in faces] == [face.box for face in alone]
            np.testing.assert_allclose(list(map(scores, faces)), list(map(scores, alone)), atol=1e-5)


def test_the_heads_angles_reach_the_rows_and_a_cropped_face_has_none(tmp_path, capfd):
    for degrees in (0, 20, 90):
        Image.fromarray(FACE).rotate(-degrees).save(tmp_path / f"{degrees}.png")
    rows = command(capfd, tmp_path)
    rolls = [float(row["roll"]) for row in rows]
    assert np.subtract(rolls, rolls[0]) == pytest.approx([0, 20, 90], abs=5) and abs(float(rows[0]["yaw"])) < 20
    assert {row["yaw"] + row["roll"] for row in command(capfd, tmp_path, "--cropped")} == {""}
