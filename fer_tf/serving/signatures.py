"""The functions that an export serves. Every input and output has the batch on dimension 0."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import tensorflow as tf

from fer_tf.inference.model import TrainedModel
from fer_tf.inference.record import Source
from fer_tf.inference.reference import shows, takes_reference
from fer_tf.serving.decoding import decode
from fer_tf.vision.alignment import resize_face
from fer_tf.vision.appearance import appearance_distances
from fer_tf.vision.clip import MAX_FRAMES, MAX_SIGHTINGS, growing_array, tick
from fer_tf.vision.follower import Sightings, follower, sightings_spec
from fer_tf.vision.tracking import MAX_FACES, STATE_SPEC, initial_state

Outputs = dict[str, tf.Tensor]
IMAGES = [tf.TensorSpec([None], tf.string, "images")]
PAIRS = [*IMAGES, tf.TensorSpec([None], tf.string, "references")]
CLIPS = [tf.TensorSpec([None, None], tf.string, "frames"), tf.TensorSpec([None, None], tf.float64, "times")]


class Signatures:
    def __init__(self, model: TrainedModel) -> None:
        self.model, self.config = model, model.record.config
        self.settings = self.config.preprocess
        self.classes = model.record.classes
        self.score_track = model.track_scorer(compiled=False)
        self._look = {  # Each is traced once, whichever signatures call it.
            cropped: tf.function(partial(self._photo, cropped=cropped), [tf.TensorSpec([], tf.string)], autograph=False)
            for cropped in (False, True)
        }

    def by_name(self) -> dict[str, tuple[Callable[..., Outputs], list[tf.TensorSpec]]]:
        referenced = {"referenced": (self.referenced, PAIRS)}
        measured = {"measured": (self.measured, PAIRS)} if self.config.reads_reference else {}
        return (
            (referenced if takes_reference(self.config, self.classes) else {})
            | measured
            | {
                "serving_default": (partial(self.photos, cropped=False), IMAGES),
                "cropped": (partial(self.photos, cropped=True), IMAGES),
                "clip": (partial(self.clips, cropped=False), CLIPS),
                "cropped_clip": (partial(self.clips, cropped=True), CLIPS),
                "metadata": (self.metadata, [tf.TensorSpec([None], tf.string, "anything")]),
            }
        )

    def photos(self, images: tf.Tensor, *, cropped: bool) -> Outputs:
        kinds = (tf.string, tf.int32, *[tf.float32] * 3)
        found = tf.map_fn(
            lambda data: self._look[cropped](data)[:-2], images, fn_output_signature=kinds, parallel_iterations=2
        )
        return self._faces(*found, cropped=cropped)

    def referenced(self, images: tf.Tensor, references: tf.Tensor) -> Outputs:
        """Each image with a photo of one person at rest, whose largest face corrects that person's scores."""

        def one(pair: tf.Tensor) -> tuple[tf.Tensor, ...]:
            kinds = (tf.string, tf.int32, *[tf.float32] * 4, tf.uint8)
            # In a loop, so that the server builds one more copy of the networks, and not two.
            both = tf.map_fn(self._look[False], pair, fn_output_signature=kinds)
            status, count, boxes, angles, scores, looks, crops = both
            main = tf.argmax(boxes[1, :, 2] * boxes[1, :, 3])
            usable = status[1] == "ok"
            faces = tf.where(usable, count[0], 0)
            person = _padded(shows(appearance_distances(looks[0, :faces], looks[1, main][None])[:, 0], faces)[:, None])
            if self.config.reads_reference:
                corrected = self.model.score_measured(crops[0, tf.argmax(person[:, 0])][None], crops[1, main])
            else:
                corrected = self.model.record.corrections.frame.apply(scores[0], scores[1, main], self.classes)
            scores = tf.where(person, corrected, scores[0])
            parts = (_padded(part[:faces]) for part in (boxes[0], angles[0], scores))
            return tf.where(usable, status[0], "bad_reference"), faces, *parts, person[:, 0]

        kinds = (tf.string, tf.int32, *[tf.float32] * 3, tf.bool)
        *found, person = tf.map_fn(
            one, tf.stack([images, references], 1), fn_output_signature=kinds, parallel_iterations=1
        )
        faces = self._faces(*found, cropped=False)
        return faces | {"referenced": person[:, : tf.shape(faces["labels"])[1]]}

    def measured(self, images: tf.Tensor, references: tf.Tensor) -> Outputs:
        """Faces, each with a face of the same person, for a network that reads a reference."""

        def one(pair: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            (face, status), (rest, its_status) = decode(pair[0]), decode(pair[1])
            status = tf.where(its_status == "ok", status, "bad_reference")
            face, rest = (resize_face(each, self.settings) for each in (face, rest))
            return status, tf.where(status == "ok", self.model.score_measured(face[None], rest)[0], 0.0)

        pairs = tf.stack([images, references], 1)
        status, scores = tf.map_fn(one, pairs, fn_output_signature=(tf.string, tf.float32), parallel_iterations=2)
        return self._one_each(scores, status)

    def clips(self, frames: tf.Tensor, times: tf.Tensor, *, cropped: bool) -> Outputs:
        def one(clip: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
            status, everyone = self._follow(*clip, cropped)

            def score() -> tf.Tensor:
                track = everyone.main_track()
                return self.score_track(track.faces, track.times)

            return status, tf.cond(status == "ok", score, lambda: tf.zeros(len(self.classes)))

        tf.debugging.assert_equal(tf.shape(frames), tf.shape(times), "Give one time for each frame.")
        frames = tf.where(_server_padding(frames, times), "", frames)
        kinds = (tf.string, tf.float32)
        status, scores = tf.map_fn(one, (frames, times), fn_output_signature=kinds, parallel_iterations=1)
        return self._one_each(scores, status)

    def metadata(self, anything: tf.Tensor) -> Outputs:
        """The record keeps its terms, but a server's clients are not told whose faces it was trained on."""
        record = self.model.record
        public = replace(record, sources=[Source(source.dataset, source.terms, []) for source in record.sources])
        return {
            "classes": self._class_names(anything),
            "fps": tf.fill(tf.shape(anything), self.settings.fps),
            "record": tf.fill(tf.shape(anything), public.to_json()),
            "fingerprint": tf.fill(tf.shape(anything), self.model.fingerprint),
        }

    def _photo(self, data: tf.Tensor, *, cropped: bool) -> tuple[tf.Tensor, ...]:
        """Its status and count of faces; then their boxes, angles, scores, appearances and crops, padded."""
        image, status = decode(data)
        _, seen = follower(self.settings, cropped).step(initial_state(), image, 0.0)
        status = _final_status(status, seen, tf.size(seen.ids) > MAX_FACES)
        count = tf.where(status == "ok", tf.size(seen.ids), 0)
        scores = tf.cond(
            count > 0, lambda: self.model.score_faces(seen.faces), lambda: tf.zeros([0, len(self.classes)])
        )
        parts = (seen.boxes, seen.angles, scores, tf.cast(seen.appearances, tf.float32), seen.faces)
        return status, count, *(_padded(part[:count]) for part in parts)

    def _one_each(self, scores: tf.Tensor, status: tf.Tensor) -> Outputs:
        label = self._labels(scores, status == "ok")
        return {"probabilities": scores, "label": label, "status": status, "classes": self._class_names(status)}

    def _faces(self, *found: tf.Tensor, cropped: bool) -> Outputs:
        status, count, boxes, angles, scores = found
        most = tf.maximum(tf.reduce_max(count), 1)
        labels = self._labels(scores[:, :most], tf.sequence_mask(count, most))
        faces = {"count": count, "boxes": boxes[:, :most], "probabilities": scores[:, :most], "labels": labels}
        if not cropped:
            faces["angles"] = angles[:, :most]
        return faces | {"status": status, "classes": self._class_names(status)}

    def _follow(self, frames: tf.Tensor, times: tf.Tensor, cropped: bool) -> tuple[tf.Tensor, Sightings]:
        """`Follower.whole_clip` as a graph. Empty strings are padding, and skipped frames are not decoded."""
        frames, times = (tf.boolean_mask(part, frames != "") for part in (frames, times))
        if not cropped:  # Cropped faces may be one stretch of a video, and keep its clock.
            times -= times[:1]
        ticks = tick(times, self.settings.fps)
        kept = tf.where(ticks > tf.pad(ticks, [[1, 0]], constant_values=tf.float64.min)[:-1])[:, 0]
        status = tf.where(tf.size(kept) > MAX_FRAMES, "too_large", "ok")
        status = tf.where(tf.reduce_all(times[1:] > times[:-1]), status, "bad_times")
        status = tf.where(tf.size(frames) > 0, status, "unreadable")

        def add(index: tf.Tensor, _: tf.Tensor, faces: tf.Tensor, state: tuple, parts: list) -> tuple:
            image, status = decode(frames[kept[index]])
            state, seen = follower(self.settings, cropped).step(state, image, tf.cast(times[kept[index]], tf.float32))
            faces += tf.size(seen.ids)
            status = tf.where((tf.size(seen.ids) > MAX_FACES) | (faces > MAX_SIGHTINGS), "too_large", status)
            parts = [part.write(index, new) for part, new in zip(parts, seen, strict=True)]
            return index + 1, status, faces, state, parts

        def goes_on(index: tf.Tensor, status: tf.Tensor, *_: object) -> tf.Tensor:
            return (index < tf.size(kept)) & (status == "ok")

        empty = [growing_array(spec) for spec in sightings_spec(self.settings)]
        start, state = (0, status, 0, initial_state(), empty), tf.nest.map_structure(lambda s: s.shape, STATE_SPEC)
        shapes = (*[tf.TensorShape([])] * 3, state, [tf.TensorShape(None)] * len(empty))
        _, status, _, _, parts = tf.while_loop(goes_on, add, start, shapes, parallel_iterations=1)
        everyone = Sightings(*(part.concat() for part in parts)).confirmed(tf.size(kept))
        return _final_status(status, everyone, False), everyone

    def _labels(self, scores: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        return tf.where(real, tf.gather(self.classes, tf.argmax(scores, -1)), "")

    def _class_names(self, batch: tf.Tensor) -> tf.Tensor:
        return tf.repeat([self.classes], tf.size(batch), 0)


def _server_padding(frames: tf.Tensor, times: tf.Tensor) -> tf.Tensor:
    """[B, T]: where a batching server has lengthened a request's clips with that request's first frame and time.

    So a clip that ends in copies of its own start leads a padded request, and those after it that end alike are in it.
    """

    def repeats_start_of(rows: tf.Tensor) -> tf.Tensor:
        return (frames == tf.gather(frames[:, :1], rows)) & (times == tf.gather(times[:, :1], rows))

    rows, columns = tf.range(tf.shape(frames)[0]), tf.range(tf.shape(frames)[1])
    tails = (tf.cumsum(tf.cast(~repeats_start_of(rows), tf.int32), 1, reverse=True) == 0) & (columns > 0)
    leaders = tf.reduce_max(tf.where(tf.reduce_any(tails, 1) & (rows <= rows[:, None]), rows, 0), 1)
    padding = tf.gather(tails, leaders)
    return padding & tf.reduce_all(~padding | repeats_start_of(leaders), 1, keepdims=True)


def _final_status(status: tf.Tensor, seen: Sightings, too_many: tf.Tensor) -> tf.Tensor:
    found = tf.where(tf.size(seen.ids) == 0, "no_face", tf.where(too_many, "too_large", "ok"))
    return tf.where(status == "ok", found, status)


def _padded(rows: tf.Tensor) -> tf.Tensor:
    return tf.pad(rows, [[0, MAX_FACES - tf.shape(rows)[0]], *[[0, 0]] * (rows.shape.rank - 1)])
