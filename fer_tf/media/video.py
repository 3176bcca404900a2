"""Videos, through PyAV."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePath

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream
from PIL import Image, ImageOps

from fer_tf.errors import UnreadableMedia
from fer_tf.media.display import displayed, layout_of, turn_of
from fer_tf.media.frame import Frame, check_size
from fer_tf.media.images import IMAGE_SUFFIXES, is_image
from fer_tf.media.salvage import Gap, Salvage
from fer_tf.media.skimming import Skim, Skipped, Wanted
from fer_tf.media.sound import Sound

VIDEO_SUFFIX = re.compile(r"\.(3gp|avi|flv|m4v|mkv|mov|mp4|mpe?g|(m|m2)?ts|ogv|webm|wmv)")


def is_video(path: PurePath) -> bool:
    suffix = path.suffix.lower()
    moves = not is_image(path) if suffix in IMAGE_SUFFIXES else VIDEO_SUFFIX.fullmatch(suffix)
    return bool(moves) and not path.name.startswith(".")


def read_video(path: Path) -> Iterator[Frame]:
    """Every frame as a player shows it, timed from the first by the container's timestamps.

    A damaged video gives all that can be decoded, and then raises an UnreadableMedia that names the missing time.
    """
    return (frame for _, frame in skim_video(path))


def skim_video(path: Path, wanted: Wanted | None = None) -> Iterator[tuple[int, Frame]]:
    """As `read_video`, with each frame's number. Frames that are not wanted may be left out, undecoded."""
    origin = _origin(path) if wanted else None
    with _open(path) as (container, stream):
        aspect = float(stream.sample_aspect_ratio or 1)
        check_size(round(stream.cctx.width * aspect), stream.cctx.height)
        layout, coded_aspect = None, None
        video = Skim(container, stream, 1 / _rate(stream), wanted or Wanted(float), origin)
        for number, (time_s, frame) in enumerate(_timed(video)):
            if isinstance(frame, Skipped):
                continue
            if layout != (now := layout_of(frame)):
                # The container's word on the pixels' shape comes first, but only holds until the codec's changes.
                if layout and stream.cctx.sample_aspect_ratio != coded_aspect:
                    aspect = float(stream.cctx.sample_aspect_ratio or 1)
                layout, coded_aspect, turn = now, stream.cctx.sample_aspect_ratio, turn_of(frame)
                check_size(round(frame.width * aspect), frame.height)
            yield number, Frame(round(time_s, 9), partial(displayed, frame, aspect, turn))


def video_timing(path: Path) -> tuple[float, float]:
    """Frames a second and length in seconds, from the header alone."""
    with _open(path) as (container, stream):
        return _rate(stream), (container.duration or 0) / av.time_base


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float) -> None:
    with video_writer(path, fps) as write:
        for index, rgb in enumerate(frames):
            write(index / fps, rgb)


@contextmanager
def video_writer(
    path: Path, fps: float = 30, sound_of: Path | None = None, start_s: float = 0
) -> Iterator[Callable[[float, np.ndarray], None]]:
    """Yield a function of a time and an RGB frame, which writes H.264 that a browser plays.

    The first frame sets the size. One of another size is fitted into it, between black bars.
    If the video `sound_of` has sound, it goes along, from that video's time `start_s`.
    """
    with av.open(str(path.absolute()), "w", options={"movflags": "faststart"}) as container, ExitStack() as stack:
        rate = Fraction(fps).limit_denominator(1001)
        # With its macroblock tree on, x264 gives the same frames other pixels each time on some processors.
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "colorspace": "smpte170m", "mbtree": "0"})
        stream.codec_context.time_base = time_base = Fraction(1, 30_000)
        last, sound = -1, None
        if sound_of and sound_of.is_file() and sound_of.suffix.lower() not in IMAGE_SUFFIXES:
            source = stack.enter_context(av.open(str(sound_of.absolute())))
            sound = Sound.of(source, container, (_origin(sound_of) or 0) + start_s)

        def write(time_s: float, rgb: np.ndarray) -> None:
            nonlocal last
            even = np.pad(rgb, [(0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)], "edge")  # As 4:2:0 needs.
            if last < 0:
                stream.cctx.height, stream.cctx.width = even.shape[:2]
            if even.shape[1::-1] != (size := (stream.cctx.width, stream.cctx.height)):
                even = np.asarray(ImageOps.pad(Image.fromarray(even), size))
            frame = av.VideoFrame.from_ndarray(even, format="rgb24")
            frame.time_base, frame.pts = time_base, (last := max(round(time_s / time_base), last + 1))
            container.mux(stream.encode(frame))
            if sound:
                sound.copy_until(time_s)

        yield write
        if sound and last >= 0:
            sound.end_at(float(last * time_base) + 1 / fps)
        container.mux(stream.encode())


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        # An absolute path, because FFmpeg reads a name such as "take:1.mp4" as a protocol.
        with av.open(str(path.absolute())) as container:
            stream = next((each for each in container.streams.video if not _is_cover(each, container)), None)
            if stream is None:
                raise UnreadableMedia("the file has no video stream")
            if stream.codec_context is None:
                raise UnreadableMedia("the file has no video that FFmpeg can decode")
            yield container, stream
    except av.FFmpegError as error:
        raise UnreadableMedia(error.strerror) from error


def _origin(path: Path) -> float | None:
    """The first frame's time on the container's clock. A pipe can be read only once."""
    if not path.is_file():
        return None
    with _open(path) as (container, stream):
        video = Salvage(container, stream, 1 / _rate(stream))
        stamp = next((stamp for stamp, _ in video.frames()), None)
        return stamp if video.lost_start is None else None


def _is_cover(stream: VideoStream, container: InputContainer) -> bool:
    """Cover art is marked as such, or is a track of one photo beside the sound."""
    photo = stream.frames == 1 and stream.codec_context is not None and stream.codec_context.name in ("mjpeg", "png")
    return bool(stream.disposition & Disposition.attached_pic or (photo and container.streams.audio))


def _timed(video: Skim) -> Iterator[tuple[float, av.VideoFrame | Skipped]]:
    """Frames with times that rise from zero. What is missing is raised after the last."""
    gaps: list[Gap] = []
    interval = shown = video.interval
    origin, previous = None, -interval
    for stamp, frame in video.frames_and_skips():
        origin = video.lost_start if origin is None else origin
        if stamp is not None and (origin is None or stamp - origin <= previous):
            since = gaps[-1].start if gaps and previous - gaps[-1].stop < video.reach else previous
            if origin is not None and stamp - origin > since - video.reach and video.damage_between(stamp, stamp):
                continue  # Damage has upset the decoder's order, and this frame comes too late.
            origin = stamp - previous - interval  # The clock starts, or restarts.
        time_s = previous + interval if stamp is None or origin is None else max(stamp - origin, 0.0)
        if time_s - previous > 1.6 * shown:
            gaps.append(Gap(previous + shown, time_s, origin or 0))
        previous, shown = time_s, min(frame.duration * video.tick or interval, interval)
        if video.stops_at(time_s):
            break
        yield time_s, frame
    if previous < 0:
        raise UnreadableMedia("the video has no frames that can be decoded")
    video.check_whole(gaps, previous + shown, origin or 0)


def _rate(stream: VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or 25)
