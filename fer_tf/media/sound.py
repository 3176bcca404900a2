"""Carry a video's sound over into another, as the AAC that a browser plays."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer

RATE = 48_000
SLACK = RATE // 20  # Samples by which the sound may stray from its timestamps before it is put back.


class Sound:
    def __init__(self, source: InputContainer, target: OutputContainer, origin: float) -> None:
        self.target, self.stream = target, target.add_stream("aac", RATE, layout="stereo")
        self.pieces = _placed(_decoded(source), origin)
        self.waiting, self.written = np.zeros((2, 0), np.float32), 0

    @staticmethod
    def of(source: InputContainer, target: OutputContainer, origin: float) -> Sound | None:
        """`origin` is the time on the source's clock at which the target starts."""
        audible = source.streams.audio and source.streams.audio[0].codec_context is not None
        return Sound(source, target, origin) if audible else None

    def copy_until(self, time_s: float) -> None:
        due = round(time_s * RATE) - self.written
        while self.waiting.shape[1] < due and (piece := next(self.pieces, None)) is not None:
            self.waiting = np.hstack([self.waiting, piece])
        samples, self.waiting = np.hsplit(self.waiting, [max(due, 0)])
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self.written
            self.written += frame.samples
            self.target.mux(self.stream.encode(frame))

    def end_at(self, time_s: float) -> None:
        self.copy_until(time_s)
        self.target.mux(self.stream.encode())


def _decoded(source: InputContainer) -> Iterator[av.AudioFrame]:
    """Damage leaves silence; the video's own reader reports it."""
    form, resampler = None, av.AudioResampler()
    with suppress(av.FFmpegError):
        for packet in source.demux(audio=0):
            with suppress(av.FFmpegError):
                for frame in source.streams.audio[0].decode(packet):
                    if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        resampler = av.AudioResampler("fltp", "stereo", RATE)
                    yield from resampler.resample(frame)


def _placed(frames: Iterator[av.AudioFrame], origin: float) -> Iterator[np.ndarray]:
    """Samples [2, N] that follow each other from the origin on, with silence where the source has none."""
    place = 0
    for frame in frames:
        late = 0 if frame.time is None else round((frame.time - origin) * RATE) - place
        late *= not place or abs(late) > SLACK
        for start in range(0, late, RATE):
            yield np.zeros((2, min(late - start, RATE)), np.float32)
        samples = np.nan_to_num(frame.to_ndarray()[:, max(-late, 0) :]).clip(-1, 1)
        place += max(late, 0) + samples.shape[1]
        yield samples
