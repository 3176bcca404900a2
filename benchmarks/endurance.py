"""Whether prediction keeps its pace and its memory over a long video and many photos of different sizes (Linux)."""

import resource
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from PIL import Image

import fer_tf
from benchmarks.measure import clips, isolated, ms, photos
from fer_tf.media import read_image, read_video, write_video

COLUMNS = ["input", "ms each, tenth by tenth", "peak memory after a tenth, MB", "at the end"]
PHOTOS, MINUTES, FPS = 2000, 20, 30


def rows(data: Path) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "long.mp4")
        loop(clips(data)["360p"][0], video, MINUTES)
        for model in ("default", "ravdess"):
            yield [f"a {MINUTES}-minute 360p video, `{model}`", *isolated(_frames, video, model)]
        yield [f"{PHOTOS:,} photos of different sizes", *isolated(_photos, list(_resize(photos(data), Path(folder))))]


def loop(clip: Path, target: Path, minutes: int) -> None:
    """The clip over and over, encoded once and then copied."""
    once = target.with_stem("once")
    write_video(once, (frame.rgb() for frame in read_video(clip)), FPS)
    with av.open(once) as source, av.open(target, "w") as looped:
        stream = looped.add_stream_from_template(source.streams.video[0])
        frames = source.streams.video[0].frames
        length = round(frames / FPS / source.streams.video[0].time_base)
        for turn in range(-(-minutes * 60 * FPS // frames)):
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.pts, packet.dts, packet.stream = packet.pts + turn * length, packet.dts + turn * length, stream
                looped.mux(packet)


def _resize(originals: list[Path], folder: Path) -> Iterator[Path]:
    pictures = cycle(Image.fromarray(read_image(path)) for path in originals)
    sizes = np.random.default_rng(0).integers(300, 1000, (PHOTOS, 2))
    sizes[50::100] += [3400, 2400]  # About 12 megapixels, as from a phone.
    for number, size in enumerate(sizes.tolist()):
        next(pictures).resize(size, Image.Resampling.BILINEAR).save(path := folder / f"{number}.jpg")
        yield path


def _frames(video: Path, model: str) -> list[str]:
    return _pace(fer_tf.load(model).predict_video(video))


def _photos(paths: list[Path]) -> list[str]:
    return _pace(map(fer_tf.load().predict, paths))


def _pace(answers: Iterable) -> list[str]:
    """The first answer is left out, because it pays for tracing."""
    times, peaks = np.array([(time.perf_counter(), _peak_mb()) for _ in answers]).T
    paces = [tenth.mean() for tenth in np.array_split(np.diff(times), 10)]
    return [", ".join(map(ms, paces)), f"{peaks[len(peaks) // 10]:,.0f}", f"{peaks[-1]:,.0f}"]


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
