"""Decode all that a video still holds, and tell what it has lost.

A gap in the times proves nothing, since a screen recording has many. It is a loss only beside a sign of damage.
"""

from bisect import bisect_left, insort
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from fer_tf.errors import UnreadableMedia
from fer_tf.media.promises import promise_of

REORDERED_FRAMES = 8  # How far from its gap a sign of damage may be timed.
MAX_READ_ERRORS = 1000


class Gap(NamedTuple):
    """A time without frames, in seconds from `origin` on the container's clock."""

    start: float
    stop: float
    origin: float


class Salvage:
    """Times are in seconds on the container's clock."""

    def __init__(self, container: InputContainer, stream: VideoStream, interval: float) -> None:
        self.container, self.stream, self.interval = container, stream, interval
        self.format, self.tick = container.format.name, float(stream.time_base or 0)
        self._promise, self._size = promise_of(container, stream), container.size or 0
        self.reach = REORDERED_FRAMES * interval
        self.lost_start: float | None = None  # The time of the first frame, if that is damaged.
        self._signs: list[float] = []
        self._damaged = False
        self._read_to = 0  # In bytes.
        self._video_end = self._other_end = 0.0

    def frames(self) -> Iterator[tuple[float | None, av.VideoFrame]]:
        """Each frame from the first key frame on, with its time if it has one."""
        # H.264 may have no key frames, and its decoder itself holds back frames until the picture is whole.
        started, first = self.stream.codec_context.name == "h264", True
        for packet in self._packets():
            opening, first = first and packet.is_keyframe, False
            started |= opening
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                self._suspect(packet)
                self.lost_start = _start(packet) if opening else self.lost_start
                continue
            if packet.size:
                self._video_end = max(self._video_end, _start(packet) + (_length(packet) or self.interval))
            for frame in frames:
                if frame.is_corrupt:
                    self._suspect(packet)
                if started := started or bool(frame.key_frame):
                    # AVI stores no display times, and FFmpeg's guesses are out of order where there are B-frames.
                    ticks = frame.dts if self.format == "avi" else frame.pts
                    yield None if ticks is None else ticks * self.tick, frame

    def damage_between(self, start: float, stop: float) -> bool:
        nearest = bisect_left(self._signs, start - self.reach)
        return nearest < len(self._signs) and self._signs[nearest] <= stop + self.reach

    def check_whole(self, gaps: list[Gap], end_s: float, origin: float) -> None:
        """Once all is read, raise what is missing."""
        lost = [gap for gap in gaps if self.damage_between(gap.origin + gap.start, gap.origin + gap.stop)]
        if cut := self._lost_end():
            reached, declared = cut
            lost.append(Gap(end_s, max(declared - origin, end_s + declared - reached), origin))
        elif gaps and not lost and self._more_than_an_index((self._promise.size or 0) - self._size):
            lost = [max(gaps, key=lambda gap: gap.stop - gap.start)]  # A piece was taken out, and left no other sign.
        spans: list[tuple[float, float]] = []
        for start, stop, _ in lost:
            spans.append((spans.pop()[0] if spans and start - spans[-1][1] < self.reach else start, stop))
        if spans:
            raise UnreadableMedia(f"the video is {'cut off' if cut else 'damaged'}: {_describe(spans)}")

    def _lost_end(self) -> tuple[float, float] | None:
        """The time reached and the header's length, if more than the last frame is lost."""
        own_length = self.format == "avi" or self.format.startswith("mov")
        reached = max(self._video_end, 0 if own_length else self._other_end)
        declared, size, framing, _ = self._promise
        if declared - reached < 1.5 * self.interval:
            return None
        if size is None:  # The length is all there is to go by, and may be an estimate.
            cut = reached + 4 * self.interval < 0.9 * declared
        else:  # In a whole file, the last picture is just held.
            cut = self._size < size or bool(framing and self._more_than_an_index(self._size - self._read_to))
        return (reached, declared) if cut or self._damaged else None

    def _more_than_an_index(self, size: float) -> bool:
        return size > 4096 + self._size / 50

    def _packets(self) -> Iterator[av.Packet]:
        """The video's packets, ending with an empty one that drains the decoder."""
        uncounted, overhead = 0, 0.0
        for packet in self._demux():
            skipped = False
            if packet.pos is not None:
                framing = self._promise.framing
                skipped = bool(framing and self._read_to and packet.pos - self._read_to > framing + overhead)
                overhead = self._promise.overhead * packet.size
                self._read_to = max(self._read_to, packet.pos) + packet.size
            if packet.is_corrupt or (skipped and self.format != "avi"):
                self._suspect(packet)
            self._damaged |= skipped
            if packet.stream is not self.stream:
                self._other_end = max(self._other_end, _start(packet) + _length(packet))
                continue
            # AVI's times are counted, so after a hole only the index knows them.
            if self.format == "avi" and self._damaged and packet.dts is not None:
                behind = self._avi_index.get(packet.pos or 0, 0) - packet.dts - uncounted
                uncounted += max(behind, 0)
                packet.dts += uncounted
                if behind > 0:
                    self._suspect(packet)
            yield packet

    def _demux(self) -> Iterator[av.Packet]:
        for _ in range(MAX_READ_ERRORS):
            try:
                yield from self.container.demux()
                return
            except av.FFmpegError:
                self._damaged = True
                insort(self._signs, self._video_end)
        drain: av.Packet = av.Packet()
        drain.stream = self.stream
        yield drain

    def _suspect(self, packet: av.Packet) -> None:
        self._damaged = True
        insort(self._signs, _start(packet) or self._video_end)

    @cached_property
    def _avi_index(self) -> dict[int, int]:
        return {entry.pos + 8: entry.timestamp for entry in self.stream.index_entries}  # Past the chunk's header.


def _describe(missing: list[tuple[float, float]], most: int = 5) -> str:
    spans = [
        f"{start:.1f} to {stop:.1f} s" if stop - start >= 0.2 else f"{start:.2f} to {stop:.2f} s"
        for start, stop in missing[:most]
    ]
    more = f" and {len(missing) - most} more, up to {missing[-1][1]:.1f} s," if missing[most:] else ""
    return f"{', '.join(spans)}{more} {'are' if missing[1:] else 'is'} missing"


def _start(packet: av.Packet) -> float:
    return max(packet.pts or 0, packet.dts or 0) * float(packet.time_base or 0)


def _length(packet: av.Packet) -> float:
    return (packet.duration or 0) * float(packet.time_base or 0)
