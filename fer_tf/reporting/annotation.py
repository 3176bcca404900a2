"""Write annotated photos, videos and timelines into a folder."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from fer_tf.errors import UnreadableMedia, UserError
from fer_tf.inference.face import Face
from fer_tf.inference.inputs import Input
from fer_tf.media import Frame, read_image, video_writer
from fer_tf.plotting.pictures import png
from fer_tf.reporting.drawing import Tag, annotate, courses_of, draw, tag_of, timeline
from fer_tf.reporting.ownership import mark_of, publish, save_marked

# A frame is drawn when this much of what follows is known, in the light of this much before it, with its neighbours.
AHEAD_S, BEHIND_S, TOGETHER_S = 1.2, 4.0, 0.3


@dataclass
class Film:
    """An annotated video under way."""

    write: Callable[[Frame, Sequence[Tag]], None]
    path: Path  # Once it is published, where it is.
    plot: Figure | None = None  # Its timeline, to be given before the end.
    whole: bool = True


@contextmanager
def annotated_video(clip: Input, folder: Path, start_s: float = 0) -> Iterator[Film]:
    """NAME.annotated.mp4, with the clip's sound from `start_s` on, and NAME.timeline.png."""
    mark, stem = mark_of(clip.place), folder / clip.name.with_suffix("")
    with _drafts(stem) as drafts:
        plot, video = Path(drafts, "timeline.png"), Path(drafts, "annotated.mp4")
        with video_writer(
            video, sound_of=clip.place if isinstance(clip.place, Path) else None, start_s=start_s
        ) as write:
            yield (film := Film(lambda frame, tags: write(frame.time_s - start_s, draw(frame.rgb(), tags)), video))
        save_marked(Image.open(io.BytesIO(png(film.plot or timeline([])))), plot, mark)
        _, film.path = publish([plot, video], stem if film.whole else Path(f"{stem}.partial"), mark)


class Annotator:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def photo(self, photo: Path, name: Path, faces: Sequence[Face]) -> None:
        mark, stem = mark_of(photo), self.folder / name.with_suffix("")
        with _drafts(stem) as drafts:
            draft = Path(drafts, "annotated.jpg" if name.suffix.lower() in (".jpg", ".jpeg") else "annotated.png")
            save_marked(Image.fromarray(annotate(read_image(photo), faces)), draft, mark)
            publish([draft], stem, mark)

    def video(
        self, clip: Input, frames: Iterable[Frame], predict: Callable[[Iterable[Frame]], Iterator[list[Face]]]
    ) -> Iterator[Face]:
        """Pass the faces on while drawing their steady labels. If reading stops early, what was answered is kept."""
        waiting: deque[Frame] = deque()  # Not itertools.tee, because `predict` reads in another thread.

        def noted() -> Iterator[Frame]:
            for frame in frames:
                waiting.append(frame)
                yield frame

        answered = ((waiting.popleft(), faces) for faces in predict(noted()))
        first = next(answered)  # An unreadable video fails here, before any file is made.
        everyone: list[Face] = []
        stop = None
        with annotated_video(clip, self.folder) as film:
            delayed = _Delayed(film)
            try:
                for frame, faces in chain([first], answered):
                    delayed.add(frame, faces)
                    everyone += faces
                    yield from faces
            except (UserError, KeyboardInterrupt, GeneratorExit) as error:
                stop = error
            delayed.draw_until(np.inf)
            film.plot = timeline(everyone)
            film.whole = not stop or isinstance(stop, UnreadableMedia) or clip.is_camera  # Ctrl-C is how a camera ends.
        if stop:
            raise stop


class _Delayed:
    """Draws each frame a little late, since a steady label depends on what follows."""

    def __init__(self, film: Film) -> None:
        self.film, self.frames, self.recent = film, deque[tuple[Frame, list[Face]]](), list[Face]()

    def add(self, frame: Frame, faces: list[Face]) -> None:
        self.frames.append((frame, faces))
        self.recent += faces
        if frame.time_s - self.frames[0][0].time_s > AHEAD_S + TOGETHER_S:
            self.draw_until(frame.time_s - AHEAD_S)

    def draw_until(self, time_s: float) -> None:
        courses = courses_of(self.recent)
        while self.frames and self.frames[0][0].time_s <= time_s:
            (frame, faces), tags = self.frames.popleft(), []
            for face in faces:
                times, _, scores, states = courses[face.track]
                now = np.searchsorted(times, face.time_s or 0)
                tags.append(tag_of(face.box, f"#{face.track}", scores[now], states[now], list(face.probabilities)))
            self.film.write(frame, tags)
        self.recent = [face for face in self.recent if (face.time_s or 0) > time_s - BEHIND_S]


def _drafts(stem: Path) -> TemporaryDirectory[str]:
    """A hidden folder to write in. The final name is chosen last, when it is known whether the work is whole."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix=".draft-", dir=stem.parent)
