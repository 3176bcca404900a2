"""Answers for anyone's photos and videos."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.face import Face
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.storage import Stored
from fer_tf.inference.stream import CHUNK_FRAMES, Scorer, score_frames, score_in_batches
from fer_tf.media import Frame, FrameFolder, Photo, open_clip, to_rgb
from fer_tf.threads import read_ahead
from fer_tf.vision.follower import follower
from fer_tf.vision.forks import refuse_forked_tensorflow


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
        refuse_forked_tensorflow()
        ((_, seen),) = follower(self.record.config.preprocess, cropped).follow([(0.0, to_rgb(photo))])
        scores = score_in_batches(self.scorer, seen.faces)
        return [self._face(box, each) for box, each in zip(seen.boxes, scores, strict=True)]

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
        seen = read_ahead(follower(self.record.config.preprocess, cropped).follow(pictures), CHUNK_FRAMES)
        index = None
        for index, (time_s, faces) in enumerate(score_frames(seen, self.scorer)):
            yield [self._face(box, scores, index, time_s, track) for track, box, scores in faces]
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
            yield self._face(track.boxes[middle], scores, None, float(track.times[middle]), int(track_id))
        if damage:
            raise damage

    def _face(self, box: Any, scores: Any, *place: Any) -> Face:
        x, y, width, height = np.asarray(box).tolist()
        left, top = round(x), round(y)
        probabilities = dict(zip(self.classes, np.asarray(scores).tolist(), strict=True))
        return Face((left, top, round(x + width) - left, round(y + height) - top), probabilities, *place)
