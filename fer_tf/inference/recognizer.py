"""Answers for anyone's photos and videos."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fer_tf.errors import UnreadableMedia, UserError
from fer_tf.inference.correction import require_neutral
from fer_tf.inference.face import Face
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.reference import Lookout, Reference
from fer_tf.inference.storage import Stored
from fer_tf.inference.stream import BATCH, Followed, Scorer, score_frames, score_sighted
from fer_tf.inference.tracks import score_tracks
from fer_tf.media import Frame, FrameFolder, Photo, open_clip, to_rgb
from fer_tf.threads import read_ahead, side_by_side
from fer_tf.vision.follower import Sightings, follower, resample
from fer_tf.vision.forks import refuse_forked_tensorflow

if TYPE_CHECKING:
    from fer_tf.analysis.study import Study

PHOTOS_AT_ONCE = 4  # Each takes some hundred megabytes, if it is from a phone.
PHOTOS_A_BATCH = 16
REFERENCE_S = 30.0  # How much of a reference video is read.

Resting = Reference | Photo | FrameFolder  # A path may be that of a video.


class Recognizer:
    """With `cropped=True`, each picture is taken to be a face already, and none is searched for.

    A `reference` is a photo or video of one person at rest. It corrects the scores of that person alone.
    """

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.record = scorer.record
        self.classes = self.record.classes

    @cached_property
    def network(self) -> Any:
        """The Keras model of a local recognizer."""
        return self.scorer.trainable_network()  # type: ignore[attr-defined]

    @staticmethod
    def load(model: str | Path) -> Recognizer:
        refuse_forked_tensorflow()
        stored = Stored.load(model)
        warm_up = follower(stored.record.config.preprocess, False).follow([(0.0, np.zeros((1, 1, 3), np.uint8))])
        with ThreadPoolExecutor(1) as thread:  # TensorFlow optimises that graph while Python builds the network.
            thread.submit(next, warm_up)
            return Recognizer(TrainedModel(stored))

    def reference(self, resting: Resting, *, cropped: bool = False) -> Reference:
        """The main face of a photo or video, read once for any number of predictions."""
        if isinstance(resting, Reference):
            return resting
        if not self.record.config.reads_reference:
            require_neutral(self.classes)
        refuse_forked_tensorflow()
        is_file = isinstance(resting, str | Path | FrameFolder)
        name = f"The reference {resting!s}" if is_file else "The reference"
        try:
            frames = open_clip(resting) if is_file else [Frame(0.0, partial(to_rgb, resting))]  # type: ignore[arg-type]
            start = takewhile(lambda frame: frame.time_s < REFERENCE_S, frames)
            everyone = follower(self.record.config.preprocess, cropped).whole_clip(start)
        except UnreadableMedia as error:
            raise UserError(f"{name} cannot be read: {error}. Give a photo or video of the person at rest.") from error
        if not len(everyone.ids):
            raise UserError(f"{name} shows no face. Give a photo or video of the person at rest.")
        return Reference.of_track(everyone.main_track(), self.scorer)

    def predict(self, photo: Photo, *, cropped: bool = False, reference: Resting | None = None) -> list[Face]:
        """The faces in a path, encoded bytes, a PIL image or a uint8 RGB array, largest first."""
        (faces,) = self._answers([self._look(photo, cropped)], self._read(reference, cropped))
        return faces

    def predict_photos(
        self, photos: Iterable[Photo], *, cropped: bool = False, reference: Resting | None = None
    ) -> Iterator[list[Face] | UnreadableMedia]:
        """As `predict` for each in turn, but side by side and in batches. An unreadable one gives its error."""

        def look(photo: Photo) -> Sightings | UnreadableMedia:
            try:
                return self._look(photo, cropped)
            except UnreadableMedia as error:
                return error.with_traceback(None)  # That would hold on to the picture.

        refuse_forked_tensorflow()
        rest = self._read(reference, cropped)
        _ = follower(self.record.config.preprocess, cropped).local_step  # Before threads race to make it.
        with closing(side_by_side(look, photos, PHOTOS_AT_ONCE)) as looks:
            while batch := list(islice(looks, PHOTOS_A_BATCH)):
                answers = self._answers([seen for seen in batch if isinstance(seen, Sightings)], rest)
                yield from (next(answers) if isinstance(seen, Sightings) else seen for seen in batch)

    def predict_video(
        self,
        video: str | Path | FrameFolder | int,
        *,
        per: Literal["frame", "clip"] = "frame",
        cropped: bool = False,
        reference: Resting | None = None,
    ) -> Iterator[Face]:
        """The faces in a video, a folder of frames (at 25 fps, or as a FrameFolder says), or a camera.

        Per frame, they come as the video is read. Per clip, there is one for each track, the main face first:
        a few seconds are scored as in evaluation, and a long track by what it mostly shows. Its box and time are
        those of the track's middle.
        """
        refuse_forked_tensorflow()
        if per not in ("frame", "clip"):
            raise ValueError(f"per must be 'frame' or 'clip'; got {per!r}.")
        rest = self._read(reference, cropped)
        if per == "clip":
            return self.predict_tracks(open_clip(video), cropped, rest)
        return (face for faces in self.predict_frames(open_clip(video), cropped, rest) for face in faces)

    def predict_frames(
        self, frames: Iterable[Frame], cropped: bool = False, reference: Reference | None = None
    ) -> Iterator[list[Face]]:
        """A list for every frame, empty where there is no face."""
        refuse_forked_tensorflow()
        followed, index = self._follow(frames, cropped, reference), None
        for index, (frame, faces) in enumerate(score_frames(followed, self.scorer, reference and reference.scorer)):
            yield [
                self._corrected(self._face(*answer, index, frame.time_s, track), reference, track == frame.person)
                for track, *answer in faces
            ]
        if index is None:
            raise UnreadableMedia("the clip has no frames")

    def predict_tracks(
        self, frames: Iterable[Frame], cropped: bool = False, reference: Reference | None = None
    ) -> Iterator[Face]:
        """Of a damaged video, the tracks in what can be decoded come first, and then the error."""
        refuse_forked_tensorflow()
        seen = self._follow(resample(frames, self.record.config.preprocess.fps), cropped, reference)
        for track in score_tracks(seen, self.scorer, reference):
            middle = len(track.times) // 2
            box, angles = np.split(track.places[middle], [4])
            face = self._face(box, angles, track.scores(), None, track.times[middle], track.number)
            yield replace(face, referenced=track.reference is not None if reference else None)

    def analyze(
        self,
        recordings: str | Path | Sequence[str | Path],
        *,
        rate: float | None = None,
        start_s: float = 0.0,
        stop_s: float = math.inf,
        reference: str | Path | tuple[float, float] | None = None,
        out: str | Path | None = None,
        annotate: bool = False,
    ) -> "Study":  # noqa: UP037
        """Who showed what and when, in videos or folders of them, from `rate` frames a second.

        `reference` is a file, a range of seconds in which people are at rest, or "own" for each person's whole
        footage. With `out`, the tables and the report are written there, and the same call resumes.
        """
        from fer_tf.analysis.run import analyze, find_recordings
        from fer_tf.analysis.settings import Settings

        refuse_forked_tensorflow()
        words = [recordings] if isinstance(recordings, str | Path) else recordings
        folder = None if out is None else Path(out).expanduser()
        settings = Settings.of(rate, start_s, stop_s, reference)
        return analyze(self, find_recordings(list(map(str, words))), settings, folder, annotate)

    def _read(self, reference: Resting | None, cropped: bool) -> Reference | None:
        return None if reference is None else self.reference(reference, cropped=cropped)

    def _follow(self, frames: Iterable[Frame], cropped: bool, reference: Reference | None) -> Iterator[Followed]:
        pictures = read_ahead(((frame.time_s, frame.rgb()) for frame in frames), 2)
        lookout = reference and Lookout(reference)
        for time_s, seen in read_ahead(follower(self.record.config.preprocess, cropped).follow(pictures), BATCH):
            yield Followed(time_s, seen, lookout.find(seen) if lookout else None)

    def embed(self, photo: Photo, *, cropped: bool = False) -> np.ndarray:
        """A row for each face of `predict`: what the network of a local recognizer gives its classifier."""
        faces = self._look(photo, cropped).faces
        padded = np.pad(faces, [(0, 1), (0, 0), (0, 0), (0, 0)])  # A convolution fails on no faces at all.
        return self.scorer.embed_faces(padded).numpy()[:-1]  # type: ignore[attr-defined]

    def _look(self, photo: Photo, cropped: bool) -> Sightings:
        refuse_forked_tensorflow()
        ((_, seen),) = follower(self.record.config.preprocess, cropped).follow([(0.0, to_rgb(photo))])
        return seen

    def _answers(self, photos: list[Sightings], reference: Reference | None) -> Iterator[list[Face]]:
        frames = [Followed(0.0, seen, Lookout(reference).find(seen) if reference else None) for seen in photos]
        shown = [(frame, n) for frame in frames for n in range(len(frame.seen.ids))]
        scores = score_sighted(shown, self.scorer, reference and reference.scorer)
        for _, seen, person in frames:
            yield [
                self._corrected(self._face(box, angles, next(scores)), reference, track == person)
                for track, box, angles in zip(seen.ids, seen.boxes, seen.angles, strict=True)
            ]

    def _corrected(self, face: Face, reference: Reference | None, is_the_person: bool) -> Face:
        if not (reference and is_the_person):
            return replace(face, referenced=False) if reference else face
        scores = reference.corrected(list(face.probabilities.values()), photo=face.frame is None)
        return replace(face, probabilities=dict(zip(self.classes, scores.tolist(), strict=True)), referenced=True)

    def _face(self, box: Any, angles: Any, scores: Any, *place: Any) -> Face:
        x, y, width, height = np.asarray(box).tolist()
        left, top = round(x), round(y)
        probabilities = dict(zip(self.classes, np.asarray(scores).tolist(), strict=True))
        face = Face((left, top, round(x + width) - left, round(y + height) - top), probabilities, *place)
        yaw, roll = np.asarray(angles).tolist()
        return face if math.isnan(yaw) else replace(face, yaw=round(yaw, 1), roll=round(roll, 1))
