"""Predict on each input in turn. One that fails gets a row that says so, and the rest go on."""

import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import cast

from tqdm import tqdm

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.face import Face
from fer_tf.inference.inputs import Input
from fer_tf.inference.recognizer import Recognizer
from fer_tf.inference.reference import Reference
from fer_tf.media import Frame, open_clip, timing
from fer_tf.reporting.annotation import Annotator
from fer_tf.reporting.rows import Row, face_row, printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    recognizer: Recognizer
    per_clip: bool = False
    cropped: bool = False
    annotator: Annotator | None = None
    progress: bool = False
    reference: Reference | None = None
    unreadable: list[Input] = field(default_factory=list)  # Filled as the rows are made.

    def rows(self, inputs: Sequence[Input]) -> Generator[Row]:
        quiet = not self.progress or len(inputs) == 1
        for each, faces in tqdm(self._answers(inputs), total=len(inputs), unit="file", delay=2, disable=quiet):
            found = False
            try:
                for face in faces:
                    found = True
                    yield face_row(each.source, face)
            except UnreadableMedia as error:
                log.warning("Cannot read %s: %s", printable(each.source), error)
                self.unreadable.append(each)
                yield {"source": each.source, "status": "unreadable", "reason": str(error)}
            else:
                if not found:
                    yield {"source": each.source, "status": "no_face"}

    def _answers(self, inputs: Sequence[Input]) -> Iterator[tuple[Input, Iterator[Face]]]:
        for are_photos, group in groupby(inputs, lambda each: each.is_photo):
            if are_photos:
                photos = list(group)
                answers = self.recognizer.predict_photos(
                    map(_path, photos), cropped=self.cropped, reference=self.reference
                )
                yield from ((each, self._photo(each, faces)) for each, faces in zip(photos, answers, strict=True))
            else:
                yield from ((each, self._video(each)) for each in group)

    def _photo(self, each: Input, faces: list[Face] | UnreadableMedia) -> Iterator[Face]:
        if isinstance(faces, UnreadableMedia):
            raise faces
        if self.annotator:
            self.annotator.photo(_path(each), each.name, faces)
        yield from faces

    def _video(self, each: Input) -> Iterator[Face]:
        if self.per_clip:
            try:
                yield from self.recognizer.predict_tracks(self._frames(each), self.cropped, self.reference)
            except UnreadableMedia:
                self._draw(each)
                raise
            self._draw(each)
        else:
            yield from self._every_frame(each)

    def _draw(self, each: Input) -> None:
        """Per clip, the drawing is frame by frame all the same."""
        if self.annotator:
            for _ in self._every_frame(each):
                pass

    def _every_frame(self, each: Input) -> Iterator[Face]:
        predict = partial(self.recognizer.predict_frames, cropped=self.cropped, reference=self.reference)
        if self.annotator:
            return self.annotator.video(each, self._frames(each), predict)
        return (face for faces in predict(self._frames(each)) for face in faces)

    def _frames(self, each: Input) -> Iterator[Frame]:
        fps, seconds = (None if isinstance(each.place, int) else timing(each.place)) or (0, 0)
        total, quiet = round(fps * seconds) or None, not self.progress
        return iter(tqdm(open_clip(each.place), each.name.name, total, False, unit="frame", delay=2, disable=quiet))


def _path(photo: Input) -> Path:
    return cast(Path, photo.place)
