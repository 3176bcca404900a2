"""A user's own data from end to end: the guard, segments, crops, fine-tuning, and the way out to Keras."""

import csv
import io
from functools import cache
from itertools import product

import av
import keras
import numpy as np
import pytest
import trees
from PIL import Image
from tiny import face_clip, tiny_plan

import fer_tf
from fer_tf import experiment
from fer_tf.datasets import Sample, open_dataset
from fer_tf.datasets.demo import portrait, synthetic_clip
from fer_tf.errors import UserError
from fer_tf.experiment import fold, inheritance
from fer_tf.experiment.data import are_faces
from fer_tf.experiment.guard import guarded_folds
from fer_tf.inference.storage import Stored
from fer_tf.media import clips, read_video


@cache
def stranger(number):
    """A synthetic 48x48 crop that resembles no other: a face under a pattern and a tint of its own."""
    rng = np.random.default_rng(number)
    pattern = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8)).resize((48, 48), Image.Resampling.BICUBIC)
    return np.asarray(Image.blend(Image.fromarray(portrait()[130:330, 165:365]).resize((48, 48)), pattern, 0.7))


def resaved(rgb, side=60):
    Image.fromarray(rgb).resize((side, side)).save(file := io.BytesIO(), "jpeg", quality=80)
    return np.asarray(Image.open(file))


def write_crops(root, numbers, copies=False):
    for number in numbers:
        trees.write_photo(root / "ab"[number % 2] / f"{number}.png", stranger(number))
        if copies:
            trees.write_photo(root / "ab"[number % 2] / f"{number}.jpg", resaved(stranger(number)))
    return root


def rows(folder):
    return list(csv.DictReader((folder / "predictions.csv").read_text().splitlines()))


def originals(side):
    return {sample.media.stem for sample in side.samples}


def crops_plan(root, **settings):
    return tiny_plan(root, **{"method": "static", "train": {"epochs": 1}} | settings)


def test_copies_stay_on_one_side_of_every_split(tmp_path):
    write_crops(tmp_path, range(20), copies=True)
    *folds, _ = experiment.prepared_folds(crops_plan(tmp_path, protocol="kfold"))
    for each in folds:
        sides = (each.train, each.validation, each.test)
        assert sum(len(originals(side)) for side in sides) == 20 and sum(len(side.samples) for side in sides) == 40
    (unguarded,) = experiment.prepared_folds(crops_plan(tmp_path, guard=False))
    assert originals(unguarded.train) & originals(unguarded.test)


@pytest.fixture(scope="module")
def parted(tmp_path_factory):
    """A run on crops whose own split has a re-saved copy of one test picture in training."""
    root = tmp_path_factory.mktemp("parted")
    write_crops(root / "data/train", range(12)), write_crops(root / "data/test", range(12, 18))
    trees.write_photo(root / "data/train/a/copy.jpg", resaved(stranger(12)))
    return experiment.train(crops_plan(root / "data"), root / "run", exports=None)


def test_a_copy_that_the_users_split_parts_is_not_trained_on(parted):
    assert parted.metrics["left_out"] == {"train/a/copy.jpg": "not trained on: it repeats a held-out sample"}
    assert parted.metrics["statuses"] == {"ok": 6} and "faces already" in " ".join(parted.metrics["notes"])


def test_default_knows_fer2013_saved_as_jpeg_files(real_data, tmp_path):
    samples = open_dataset("ferplus", real_data / "fer2013").samples
    for sample in (*samples[:40], *samples[-40:]):
        Image.fromarray(sample.media).save(file := io.BytesIO(), "jpeg")
        trees.write(tmp_path / "data" / sample.label / f"{sample.split}{sample.source[-5:]}.jpg", file.getvalue())
    result = experiment.evaluate("default", tmp_path / "data", out=tmp_path / "out")
    assert result.metrics["statuses"] == {"ok": 80 - result.metrics["seen_in_training"]}
    assert result.metrics["n"] > 28 and not any("train" in row["source"] for row in rows(result.folder))


def test_the_shipped_models_carry_fingerprints():
    assert all(Stored.load(name).record.sources[0].fingerprints for name in ("default", "ravdess"))


def test_the_report_shows_each_mistake_by_name_and_the_surest_first(parted):
    wrong = sorted(
        (row for row in rows(parted.folder) if row["label"] != row["truth"]), key=lambda row: row[f"p_{row['truth']}"]
    )
    page = (parted.folder / "report.html").read_text()
    places = [page.index(f"<small>{row['source']}</small>") for row in wrong]
    assert wrong and page.count("<figure>") == len(wrong) and places[0] == min(places)


def test_a_model_knows_its_pictures_after_resizing(parted, tmp_path):
    for number in (0, 1, 20, 21, 22):
        trees.write_photo(tmp_path / "data/test" / "ab"[number % 2] / f"{number}.jpg", resaved(stranger(number)))
    scored = experiment.evaluate(parted.folder, tmp_path / "data", out=tmp_path / "out")
    assert (scored.metrics["seen_in_training"], scored.metrics["n"]) == (2, 3)
    write_crops(tmp_path / "data/train", range(30, 36))
    plan = experiment.plan(tmp_path / "data", init_from=parted.folder)
    (only,), notes = guarded_folds(plan, experiment.prepare(plan))
    assert ({sample.media.stem for sample in only.seen}, len(only.test)) == ({"0", "1"}, 3)
    assert "2 test samples are left out" in notes[-1]


@pytest.mark.parametrize(("people", "said"), [(3, "3 groups"), (1, "look like one person, who is then on both sides")])
def test_without_ids_a_person_stays_on_one_side(tmp_path, people, said):
    for person, take in product(range(people), range(4)):
        moved = np.roll(stranger(person), [3 * (take // 2), 3 * (take % 2)], (0, 1))
        trees.write_photo(tmp_path / "ab"[take % 2] / f"{person}-{take}.png", moved)
    plan = crops_plan(tmp_path)
    (only,), (note,) = guarded_folds(plan, experiment.prepare(plan))
    tested, trained = (
        {sample.media.stem[0] for sample in side} for side in (only.test, [*only.train, *only.validation])
    )
    assert said in note and tested and bool(tested & trained) == (people == 1)


@pytest.mark.parametrize(
    ("box", "side", "expected"),
    [((180, 140, 350, 310), 48, True), ((180, 140, 350, 310), 128, True), ((60, 20, 460, 420), 128, False)],
)
def test_pictures_that_are_faces_are_recognised(tmp_path, box, side, expected):
    Image.fromarray(portrait()).crop(box).resize((side, side)).save(tmp_path / "a.png")
    Image.fromarray(portrait()).resize((40, 60)).save(tmp_path / "oblong.png")
    face, oblong = (Sample(name, tmp_path / name, "a") for name in ("a.png", "oblong.png"))
    assert are_faces([face]) == expected and not are_faces([face, oblong])


def test_segments_of_a_joined_video_score_as_the_files_and_it_is_decoded_once(runs, tmp_path, monkeypatch):
    files, parts = ["path,label"], ["path,label,start,end"]
    with av.open(str(tmp_path / "joined.mkv"), "w") as video:
        stream = video.add_stream("ffv1", 25, width=160, height=160, pix_fmt="bgr0")
        for number, label in enumerate(["happiness", "surprise", "neutral"]):
            trees.write_mp4(path := tmp_path / f"{number}.mp4", face_clip(7 + number, label))
            for frame in read_video(path):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.rgb(), format="rgb24")))
            files.append(f"{path.name},{label}")
            parts.append(f"joined.mkv,{label},{number * 0.48:.2f},0:0{(number + 1) * 0.48:.3f}")
        video.mux(stream.encode())
    run, opened, scores = runs("two-stream").folder, [], []
    monkeypatch.setattr(clips, "read_video", lambda path: opened.append(path.name) or read_video(path))
    for name, lines in {"files": files, "parts": parts}.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
        result = experiment.evaluate(run, tmp_path / f"{name}.csv", out=tmp_path / name)
        scores.append([list(row.values())[3:] for row in rows(result.folder)])
    assert scores[0] == scores[1] and len(scores[0]) == 3 and opened.count("joined.mkv") == 1


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """`faces(names)` is a sheet of synthetic faces of ten people, with that name for each expression."""
    root = tmp_path_factory.mktemp("faces")

    def sheet(**names):
        lines = ["path,label,subject,split"]
        for subject in range(10):
            for label, name in names.items():
                trees.write_photo(root / f"{subject}{label}.png", synthetic_clip(subject, label, frames=2)[1])
                lines.append(f"{subject}{label}.png,{name},{subject},{'test' if subject > 6 else 'train'}")
        (root / "faces.csv").write_text("\n".join(lines))
        return root / "faces.csv"

    return sheet


def test_a_small_set_teaches_the_classifier_a_new_class_and_the_report_shows_the_gain(faces, tmp_path, monkeypatch):
    monkeypatch.setattr(fold, "train_model", lambda *_: pytest.fail("too few samples to judge that"))
    result = experiment.train(experiment.plan(faces(happiness="happy", sadness="glum")), tmp_path, exports=None)
    metrics, tuned, start = result.metrics, Stored.load(tmp_path), Stored.load("default")
    assert metrics["retrained"] == {"official": "classifier"} and metrics["accuracy"] > 0.8
    assert metrics["variants"]["starting_model"]["accuracy"] == 0.5
    assert metrics["start"]["gain"]["accuracy"] == pytest.approx(metrics["accuracy"] - 0.5)
    assert all(
        np.array_equal(value, start.weights[name]) != ("classifier" in name) for name, value in tuned.weights.items()
    )
    page, row = (tmp_path / "report.html").read_text(), rows(tmp_path)[0]
    assert "Untouched, default scores 50.0%" in page and "always glum" in page and "How much to retrain" in page
    (face,) = fer_tf.load(tmp_path).predict(faces().parent / row["source"])
    assert face.probabilities["glum"] == pytest.approx(float(row["p_glum"]), abs=1e-4)


def test_nothing_is_retrained_without_a_clear_gain(parted, tmp_path, monkeypatch):
    """The labels are those that the starting model gives, so no retraining can do better."""
    monkeypatch.setattr(inheritance, "FEWEST_TO_JUDGE", 1)
    start, recognizer = Stored.load(parted.folder), fer_tf.load(parted.folder)
    margins = [
        np.log(np.divide(*recognizer.predict(stranger(n), cropped=True)[0].probabilities.values()))
        for n in range(40, 70)
    ]
    bias = start.weights["cnn_classifier/bias"] - [np.median(margins) * start.record.temperature, 0]
    start._replace(weights={**start.weights, "cnn_classifier/bias": np.float32(bias)}).save(tmp_path / "start")
    for number, margin in enumerate(margins, 40):
        trees.write_photo(
            tmp_path / "data" / "ab"[int(margin < np.median(margins))] / f"{number}.png", stranger(number)
        )
    plan = experiment.plan(tmp_path / "data", init_from=tmp_path / "start", train={"epochs": 1})
    result = experiment.train(plan, tmp_path / "run", exports=None)
    assert result.metrics["retrained"] == {"1": "nothing"} and result.metrics["accuracy"] == 1
    np.testing.assert_equal(Stored.load(tmp_path / "run").weights, Stored.load(tmp_path / "start").weights)
    assert (
        "Training the classifier" in result.pictures
        and experiment.train(plan, tmp_path / "run", None).metrics == result.metrics
    )


def test_only_a_run_that_may_keep_the_starting_network_chooses(sheet):
    few = experiment.plan(sheet).config
    assert (few.train.retrain, few.preprocess) == ("auto", Stored.load("default").record.config.preprocess)
    for named in ({"method": "two-stream"}, {"two_stream": {"attention": False}}, {"init_from": "none"}):
        assert experiment.plan(sheet, **named).config.train.retrain == "everything"
    assert experiment.plan(sheet, train={"epochs": 30}).config.train.retrain == "everything"
    with pytest.raises(UserError, match="epochs has no effect"):
        experiment.plan(sheet, train={"epochs": 30, "retrain": "classifier"})
    with pytest.raises(UserError, match="without a classifier to start from"):
        experiment.plan(sheet, init_from="none", train={"retrain": "classifier"})


def test_the_prepared_sets_train_a_users_own_network_and_give_a_runs_scores(runs):
    run = runs("static")
    (sides,) = experiment.prepared_folds(experiment.plan(pipeline=run.folder / "config.toml"))
    face = keras.Input((48, 48, 1), name="face")
    own = keras.Model({"face": face}, keras.layers.Dense(3, "softmax")(keras.layers.Flatten()(face / 255 - 0.5)))
    own.compile(keras.optimizers.SGD(0.002), "categorical_crossentropy")
    losses = own.fit(
        sides.train.augmented(), steps_per_epoch=sides.train.steps_per_epoch, epochs=2, shuffle=False, verbose=0
    ).history
    assert np.isfinite(losses["loss"]).all()

    recognizer = fer_tf.load(run.folder)
    scores = sides.test.per_sample(recognizer.network.predict(sides.test.plain(), verbose=0)["probabilities"])
    stored = np.array([list(row.values())[6:] for row in rows(run.folder) if row["status"] == "ok"], float)
    tempered = scores ** (1 / recognizer.record.temperature)
    np.testing.assert_allclose(tempered / tempered.sum(1, keepdims=True), stored, atol=1e-4)
    assert len(sides.test.embeddings(recognizer.network)) == len(sides.test.labels) == len(stored)


def test_an_embedding_is_what_the_classifier_reads():
    recognizer = fer_tf.load()
    weights, (face,) = recognizer.scorer.weights, recognizer.predict(portrait())
    logits = recognizer.embed(portrait()) @ weights["cnn_classifier/kernel"] + weights["cnn_classifier/bias"]
    scores = keras.ops.softmax(logits / recognizer.record.temperature)
    np.testing.assert_allclose(scores, [list(face.probabilities.values())], atol=1e-4)
    assert recognizer.embed(np.zeros((60, 60, 3), np.uint8)).shape == (0, 256)
