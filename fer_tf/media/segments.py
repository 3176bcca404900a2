"""Parts of a long recording, cut out in one pass over it."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING

from fer_tf.errors import UnreadableMedia
from fer_tf.media.frame import Frame

if TYPE_CHECKING:
    from fer_tf.media.clips import FrameFolder

KEPT_FRAMES = 120  # Of an overlap. A longer one takes a pass of its own, which bounds the memory.
SUSPECT_GAP_S = 0.5
TOUCHING_S = 0.02  # Rounding can make neighbours overlap by this much.


@dataclass(frozen=True)
class Segment:
    """From the frame nearest to `start_s` up to, and without, the one nearest to `end_s`."""

    whole: Path | FrameFolder
    start_s: float
    end_s: float
    fps: float  # The recording's, so that its header is read once.


def overlap_test(media: Iterable[object]) -> Callable[[object], bool]:
    """A test of whether a segment shares time with one of the segments among these."""
    spans = defaultdict(list)
    for each in media:
        if isinstance(each, Segment):
            spans[each.whole].append((each.start_s, each.end_s))
    starts = {whole: sorted(start for start, _ in own) for whole, own in spans.items()}
    reaches = {whole: [0.0, *accumulate((end for _, end in sorted(own)), max)] for whole, own in spans.items()}

    def overlaps(other: object) -> bool:
        if not (isinstance(other, Segment) and other.whole in starts):
            return False
        earlier = bisect_left(starts[other.whole], other.end_s - TOUCHING_S)
        return reaches[other.whole][earlier] > other.start_s + TOUCHING_S

    return overlaps


def passes(segments: Iterable[Segment]) -> list[list[Segment]]:
    """One recording's segments, in order of time, in as few passes as their overlaps allow."""
    found: list[list[Segment]] = []
    reaches: list[float] = []
    for segment in sorted(segments, key=lambda each: (each.start_s, each.end_s)):
        allowed = segment.start_s + KEPT_FRAMES / segment.fps
        free = next((number for number, reach in enumerate(reaches) if reach <= allowed), None)
        if free is None:
            found.append([segment])
            reaches.append(segment.end_s)
        else:
            found[free].append(segment)
            reaches[free] = max(reaches[free], segment.end_s)
    return found


def cut(read: Callable[[], Iterator[Frame]], segments: Sequence[Segment]) -> Iterator[Iterator[Frame]]:
    """For each segment of a pass, its frames, timed from the first. Finish with one before taking the next."""
    source, kept, fps = read(), deque[Frame](), segments[0].fps
    half = 0.499 / fps  # A time halfway between two frames means the later.
    fault: UnreadableMedia | None = None

    def fresh() -> Iterator[Frame]:
        nonlocal fault
        try:
            while (frame := next(source, None)) is not None:
                kept.append(frame)
                yield frame
        except UnreadableMedia as error:
            fault = error

    @cache
    def damage() -> UnreadableMedia | None:
        """A screen recording has gaps too. Whether one is a loss is only known at the end of the file."""
        try:
            deque(read(), 0)
        except UnreadableMedia as error:
            return error
        return None

    def frames_of(segment: Segment, next_start_s: float) -> Iterator[Frame]:
        origin, reached = None, segment.start_s - 1 / fps
        for frame in chain(list(kept), fresh()):
            if min(frame.time_s, segment.end_s) - reached > SUSPECT_GAP_S + 1 / fps and (error := damage()):
                raise error
            if frame.time_s >= segment.end_s - half:
                break
            while kept and kept[0].time_s < next_start_s - half:
                kept.popleft()
            if frame.time_s >= segment.start_s - half:
                origin, reached = frame.time_s if origin is None else origin, frame.time_s
                yield frame._replace(time_s=round(frame.time_s - origin, 9))
        else:
            if fault and reached < segment.end_s - 3 * half:
                raise fault
        if origin is None:
            raise UnreadableMedia("the segment has no frames")

    starts = [*(segment.start_s for segment in segments[1:]), float("inf")]
    return map(frames_of, segments, starts, strict=True)
