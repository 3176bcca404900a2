"""Decode only what a few frames a second need. The frames that are left out keep their place in the count."""

import heapq
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from fer_tf.media.salvage import Salvage

STAMPED = ("mov", "matroska")  # In these containers each packet is one frame, with the time at which it is shown.


class Wanted(NamedTuple):
    """The first frame of each step of a clock, within a range of seconds."""

    step_of: Callable[[float], float]
    start_s: float = 0.0
    stop_s: float = math.inf


class Skipped(NamedTuple):
    duration: int


class Skim(Salvage):
    """Without an `origin`, the first frame's time on the container's clock, it decodes everything."""

    def __init__(
        self, container: InputContainer, stream: VideoStream, interval: float, wanted: Wanted, origin: float | None
    ) -> None:
        super().__init__(container, stream, interval)
        self.wanted, self.origin = wanted, origin
        self._skipped: list[tuple[float, Skipped]] = []  # A heap of those that need not come out of the decoder.
        self._stopped = False

    def frames_and_skips(self) -> Iterator[tuple[float | None, av.VideoFrame | Skipped]]:
        for stamp, frame in self.frames():
            while self._skipped and stamp is not None and self._skipped[0][0] <= stamp:
                if (earlier := heapq.heappop(self._skipped))[0] < stamp:
                    yield earlier
            yield stamp, frame
        yield from sorted(self._skipped)

    def stops_at(self, time_s: float) -> bool:
        self._stopped = round(time_s, 9) >= self.wanted.stop_s
        return self._stopped

    def _lost_end(self) -> tuple[float, float] | None:
        return None if self._stopped else super()._lost_end()

    def _packets(self) -> Iterator[av.Packet]:
        if self.origin is None or not self.format.startswith(STAMPED):
            yield from super()._packets()
            return
        codec, earliest = self.stream.codec_context, dict[float, float]()
        for packet, time_s in self._from_last_key_frame(self.origin):
            spare = False
            if time_s is not None and codec.name in ("h264", "hevc") and not self._damaged:
                step = self.wanted.step_of(time_s)  # Packets come out of order, so a step's first may be yet to come.
                spare = time_s < self.wanted.start_s or time_s > earliest.get(step, math.inf)
                if not spare:
                    earliest[step] = time_s
            if spare:
                self._skip(packet)
            codec.skip_frame = "NONREF" if spare else "DEFAULT"  # It is still decoded if other frames refer to it.
            yield packet

    def _from_last_key_frame(self, origin: float) -> Iterator[tuple[av.Packet, float | None]]:
        """Packets from the last key frame before the start, with the times of those that are shown."""
        held: list[tuple[av.Packet, float | None]] = []
        begun = not self.wanted.start_s
        for packet in super()._packets():
            time_s = None if packet.pts is None else round(packet.pts * self.tick - origin, 9)
            if time_s is not None and (time_s < 0 or packet.is_discard):
                time_s = None
            if not begun and packet.is_keyframe and time_s is not None and time_s <= self.wanted.start_s:
                for dropped in (each for each, shown_at in held if shown_at is not None):
                    self._skip(dropped)
                held = []
            held.append((packet, time_s))
            if begun := begun or (time_s or 0) >= self.wanted.start_s:
                yield from held
                held = []
        yield from held

    def _skip(self, packet: av.Packet) -> None:
        heapq.heappush(self._skipped, ((packet.pts or 0) * self.tick, Skipped(packet.duration or 0)))
