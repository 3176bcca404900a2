"""A recording with its findings drawn in, at its own frame rate."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fer_tf.analysis.findings import Findings
from fer_tf.analysis.settings import Settings
from fer_tf.analysis.work import Progress
from fer_tf.errors import UnreadableMedia
from fer_tf.inference.inputs import Input
from fer_tf.media import Frame
from fer_tf.media.sampling import sample_clip
from fer_tf.media.skimming import Wanted
from fer_tf.reporting.annotation import annotated_video
from fer_tf.reporting.drawing import Tag, tag_of, timelines


def annotate_recording(
    recording: Input, found: Findings, classes: Sequence[str], settings: Settings, folder: Path, progress: Progress
) -> Path:
    courses = [(f"person {number}", course) for number, course in enumerate(found.courses(), 1)]
    with annotated_video(recording, folder, found.times[0]) as film:
        for frame in _frames(recording, settings):
            film.write(frame, list(tags_at(frame.time_s, found, classes)))
            progress(frame.time_s)
        film.plot = timelines(courses, classes)
    return film.path


def tags_at(time_s: float, found: Findings, classes: Sequence[str]) -> Iterator[Tag]:
    """Between two sampled frames, a box glides from the one to the other."""
    frame = int(np.searchsorted(found.times, time_s, "right")) - 1
    if frame < 0 or (progress := (time_s - found.times[frame]) / found.spans[frame]) > 1:
        return
    first, middle, last = np.searchsorted(found.frames, [frame, frame + 1, frame + 2])
    goals = dict(zip(found.tracks[middle:last], found.boxes[middle:last], strict=True))
    for face in range(first, middle):
        box = found.boxes[face] + progress * (goals.get(found.tracks[face], found.boxes[face]) - found.boxes[face])
        yield tag_of(box, f"#{found.people[face] + 1}", found.scores[face], found.states[face], classes)


def _frames(recording: Input, settings: Settings) -> Iterator[Frame]:
    with suppress(UnreadableMedia):  # The findings say so.
        every = Wanted(float, settings.start_s, settings.stop_s)
        yield from (frame for _, frame in sample_clip(recording.place, every))  # type: ignore[arg-type]
