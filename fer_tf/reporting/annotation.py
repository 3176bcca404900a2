"""Write annotated photos, videos and timelines into a folder."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from fer_tf.errors import UnreadableMedia, UserError
from fer_tf.inference.face import Face
from fer_tf.inference.inputs import Input
from fer_tf.media import Frame, read_image, video_writer
from fer_tf.plotting.pictures import png
from fer_tf.reporting.drawing import annotate, timeline
from fer_tf.reporting.ownership import mark_of, publish, save_marked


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
        """Pass the faces on while drawing them. If reading stops early, what was drawn is still kept."""
        waiting: deque[Frame] = deque()  # Not itertools.tee, because `predict` reads in another thread.

        def noted() -> Iterator[Frame]:
            for frame in frames:
                waiting.append(frame)
                yield frame

        answered = ((faces, waiting.popleft()) for faces in predict(noted()))
        first = next(answered)  # An unreadable video fails here, before any file is made.
        mark, stem = mark_of(clip.place), self.folder / clip.name.with_suffix("")
        everyone: list[Face] = []
        stop = None
        with _drafts(stem) as drafts:
            plot, video = Path(drafts, "timeline.png"), Path(drafts, "annotated.mp4")
            with video_writer(video) as write:
                try:
                    for faces, frame in chain([first], answered):
                        write(frame.time_s, annotate(frame.rgb(), faces))
                        everyone += faces
                        yield from faces
                except (UserError, KeyboardInterrupt, GeneratorExit) as error:
                    stop = error
            save_marked(Image.open(io.BytesIO(png(timeline(everyone)))), plot, mark)
            whole = not stop or isinstance(stop, UnreadableMedia) or clip.is_camera  # Ctrl-C is how a camera ends.
            publish([plot, video], stem if whole else Path(f"{stem}.partial"), mark)
        if stop:
            raise stop


def _drafts(stem: Path) -> TemporaryDirectory[str]:
    """A hidden folder to write in. The final name is chosen last, when it is known whether the work is whole."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix=".draft-", dir=stem.parent)
