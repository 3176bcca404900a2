"""Each method and preset through Python and both signatures. The weights are random, which changes no time."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import tensorflow as tf

from benchmarks.measure import clips, ms, seconds
from benchmarks.serving import served
from fer_tf.config import Config
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.recognizer import Recognizer
from fer_tf.inference.record import Record
from fer_tf.inference.storage import Stored
from fer_tf.media import read_video
from fer_tf.methods.resolving import method_named, resolve
from fer_tf.nn.weights import weights_of
from fer_tf.vision.alignment import face_shape

COLUMNS = ["model", "`predict`, ms", "`serving_default`", "`--per clip`", "`clip` signature", "a face in a batch of 32"]


def rows(data: Path) -> Iterator[list[str]]:
    for name in ("default", "ravdess"):
        yield [f"`{name}`", *_times(TrainedModel.load(name), data)]
    for method, preset in product(("two-stream", "four-channel"), ("compact", "paper")):
        model = _untrained(resolve({"dataset": "none", "method": method, "preset": preset}))
        yield [f"{method}, `{preset}`", *_times(model, data)]


def _untrained(config: Config) -> TrainedModel:
    weights = weights_of(method_named(config.method).network(config, 7))
    return TrainedModel(Stored(Record(list("abcdefg"), config, []), weights))


def _times(model: TrainedModel, data: Path) -> list[str]:
    photo, video = (data / "photos" / "single_glasses_hat.jpg").read_bytes(), clips(data)["360p"][0]
    frames = {frame.time_s: tf.io.encode_jpeg(frame.rgb()).numpy() for frame in read_video(video)}
    recognizer, call = Recognizer(model), served(model)
    faces = tf.zeros([32, *face_shape(model.record.config.preprocess)], tf.uint8)
    works = (
        lambda: recognizer.predict(photo),
        lambda: call("serving_default", images=[photo]),
        lambda: list(recognizer.predict_video(video, per="clip")),
        lambda: call("clip", frames=[list(frames.values())], times=[list(frames)]),
    )
    in_photo, served_photo, in_clip, served_clip = (work() for work in works)
    if not (in_photo and in_clip and served_photo["status"][0] == served_clip["status"][0] == b"ok"):
        raise RuntimeError("No face was found, so there is nothing to time.")
    return [*(ms(seconds(work)) for work in works), ms(seconds(lambda: model.score_faces(faces), 1) / len(faces))]
