"""Predict on each input in turn. One that fails gets a row that says so, and the rest go on."""

import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tqdm import tqdm

from fer_tf.errors import UnreadableMedia
from fer_tf.inference.face import Face
from fer_tf.inference.inputs import Input
from fer_tf.inference.recognizer import Recognizer
from fer_tf.media import Frame, is_image, open_clip, timing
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
    unreadable: list[Input] = field(default_factory=list)  # Filled as the rows are made.

    def rows(self, inputs: Sequence[Input]) -> Generator[Row, None, None]:
        for each in tqdm(inputs, unit="file", delay=2, disable=not self.progress or len(inputs) == 1):
            found = False
            try:
                for face in self._faces(each):
                    found = True
                    yield face_row(each.source, face)
            except UnreadableMedia as error:
                log.warning("Cannot read %s: %s", printable(each.source), error)
                self.unreadable.append(each)
                yield {"source": each.source, "status": "unreadable", "reason": str(error)}
            else:
                if not found:
                    yield {"source": each.source, "status": "no_face"}

    def _faces(self, each: Input) -> Iterator[Face]:
        if isinstance(each.place, Path) and is_image(each.place) and not timing(each.place):  # A PNG may be animated.
            faces = self.recognizer.predict(each.place, cropped=self.cropped)
            if self.annotator:
                self.annotator.photo(each.place, each.name, faces)
            yield from faces
        elif self.per_clip:
            try:
                yield from self.recognizer.predict_tracks(self._frames(each), self.cropped)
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
        predict = partial(self.recognizer.predict_frames, cropped=self.cropped)
        if self.annotator:
            return self.annotator.video(each, self._frames(each), predict)
        return (face for faces in predict(self._frames(each)) for face in faces)

    def _frames(self, each: Input) -> Iterator[Frame]:
        fps, seconds = (None if isinstance(each.place, int) else timing(each.place)) or (0, 0)
        total, quiet = round(fps * seconds) or None, not self.progress
        return iter(tqdm(open_clip(each.place), each.name.name, total, False, unit="frame", delay=2, disable=quiet))
