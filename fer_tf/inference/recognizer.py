"""Answers for anyone's photos and videos."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.face import Face
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.storage import Stored
from fer_tf.inference.stream import BATCH, Scorer, score_frames, score_in_batches
from fer_tf.media import Frame, FrameFolder, Photo, open_clip, to_rgb
from fer_tf.threads import read_ahead, side_by_side
from fer_tf.vision.follower import Sightings, follower
from fer_tf.vision.forks import refuse_forked_tensorflow

PHOTOS_AT_ONCE = 4  # Each takes some hundred megabytes, if it is from a phone.
PHOTOS_A_BATCH = 16


class Recognizer:
    """With `cropped=True`, each picture is taken to be a face already, and none is searched for."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.record = scorer.record
        self.classes = self.record.classes

    @cached_property
    def network(self) -> Any:
        """The Keras model of a local recognizer."""
        return self.scorer.trainable_network()  # type: ignore[attr-defined]

    @staticmethod
    def load(model: str | Path) -> "Recognizer":
        refuse_forked_tensorflow()
        stored = Stored.load(model)
        warm_up = follower(stored.record.config.preprocess, False).follow([(0.0, np.zeros((1, 1, 3), np.uint8))])
        with ThreadPoolExecutor(1) as thread:  # TensorFlow optimises that graph while Python builds the network.
            thread.submit(next, warm_up)
            return Recognizer(TrainedModel(stored))

    def predict(self, photo: Photo, *, cropped: bool = False) -> list[Face]:
        """The faces in a path, encoded bytes, a PIL image or a uint8 RGB array, largest first."""
        (faces,) = self._answers([self._look(photo, cropped)])
        return faces

    def predict_photos(
        self, photos: Iterable[Photo], *, cropped: bool = False
    ) -> Iterator[list[Face] | UnreadableMedia]:
        """As `predict` for each in turn, but side by side and in batches. An unreadable one gives its error."""

        def look(photo: Photo) -> Sightings | UnreadableMedia:
            try:
                return self._look(photo, cropped)
            except UnreadableMedia as error:
                return error.with_traceback(None)  # That would hold on to the picture.

        refuse_forked_tensorflow()
        _ = follower(self.record.config.preprocess, cropped).local_step  # Before threads race to make it.
        with closing(side_by_side(look, photos, PHOTOS_AT_ONCE)) as looks:
            while batch := list(islice(looks, PHOTOS_A_BATCH)):
                answers = self._answers([seen for seen in batch if isinstance(seen, Sightings)])
                yield from (next(answers) if isinstance(seen, Sightings) else seen for seen in batch)

    def predict_video(
        self, video: str | Path | FrameFolder | int, *, per: Literal["frame", "clip"] = "frame", cropped: bool = False
    ) -> Iterator[Face]:
        """The faces in a video, a folder of frames (at 25 fps, or as a FrameFolder says), or a camera.

        Per frame, they come as the video is read. Per clip, there is one for each track, the main face
        first, scored as in evaluation; its box and time are those of the track's middle.
        """
        refuse_forked_tensorflow()
        if per == "clip":
            return self.predict_tracks(open_clip(video), cropped)
        if per != "frame":
            raise ValueError(f"per must be 'frame' or 'clip'; got {per!r}.")
        return (face for faces in self.predict_frames(open_clip(video), cropped) for face in faces)

    def predict_frames(self, frames: Iterable[Frame], cropped: bool = False) -> Iterator[list[Face]]:
        """A list for every frame, empty where there is no face."""
        refuse_forked_tensorflow()
        pictures = read_ahead(((frame.time_s, frame.rgb()) for frame in frames), 2)
        seen = read_ahead(follower(self.record.config.preprocess, cropped).follow(pictures), BATCH)
        index = None
        for index, (time_s, faces) in enumerate(score_frames(seen, self.scorer)):
            yield [self._face(*answer, index, time_s, track) for track, *answer in faces]
        if index is None:
            raise UnreadableMedia("the clip has no frames")

    def predict_tracks(self, frames: Iterable[Frame], cropped: bool = False) -> Iterator[Face]:
        """Of a damaged video, the tracks in what can be decoded come first, and then the error."""
        refuse_forked_tensorflow()
        damage = None

        def decodable() -> Iterator[Frame]:
            nonlocal damage
            frame = None
            try:
                for frame in frames:
                    yield frame
            except UnreadableMedia as error:
                if frame is None:
                    raise
                damage = error

        everyone = follower(self.record.config.preprocess, cropped).whole_clip(decodable())
        for track_id in everyone.ranking():
            track = everyone.of_track(track_id)
            middle, scores = len(track.ids) // 2, self.scorer.score_track(track.faces, track.times)
            yield self._face(
                track.boxes[middle], track.angles[middle], scores, None, float(track.times[middle]), int(track_id)
            )
        if damage:
            raise damage

    def embed(self, photo: Photo, *, cropped: bool = False) -> np.ndarray:
        """A row for each face of `predict`: what the network of a local recognizer gives its classifier."""
        faces = self._look(photo, cropped).faces
        padded = np.pad(faces, [(0, 1), (0, 0), (0, 0), (0, 0)])  # A convolution fails on no faces at all.
        return self.scorer.embed_faces(padded).numpy()[:-1]  # type: ignore[attr-defined]

    def _look(self, photo: Photo, cropped: bool) -> Sightings:
        refuse_forked_tensorflow()
        ((_, seen),) = follower(self.record.config.preprocess, cropped).follow([(0.0, to_rgb(photo))])
        return seen

    def _answers(self, photos: list[Sightings]) -> Iterator[list[Face]]:
        scores = iter(score_in_batches(self.scorer, [face for seen in photos for face in seen.faces]))
        for seen in photos:
            yield [self._face(box, angles, next(scores)) for box, angles in zip(seen.boxes, seen.angles, strict=True)]

    def _face(self, box: Any, angles: Any, scores: Any, *place: Any) -> Face:
        x, y, width, height = np.asarray(box).tolist()
        left, top = round(x), round(y)
        probabilities = dict(zip(self.classes, np.asarray(scores).tolist(), strict=True))
        face = Face((left, top, round(x + width) - left, round(y + height) - top), probabilities, *place)
        yaw, roll = np.asarray(angles).tolist()
        return face if math.isnan(yaw) else replace(face, yaw=round(yaw, 1), roll=round(roll, 1))
