"""`analyze` on an hour of 720p at its default rate, as the whole command, beside decoding that video alone (Linux)."""

import resource
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from benchmarks.endurance import FPS, loop
from benchmarks.measure import clips, isolated, stopwatch, timed
from fer_tf.media import read_video

COLUMNS = ["work", "its seconds", "`analyze`'s", "result", "peak memory, MB"]
MINUTES = 60


def rows(data: Path) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        loop(clips(data)["720p"][1], video := Path(folder, "hour.mp4"), MINUTES)
        ours_s, peak_mb = isolated(analyze, video, Path(folder, "out"))
        theirs_s = stopwatch(decode, video)
    result = f"{ours_s / theirs_s:.2f} times as long"
    yield [f"decoding {MINUTES} minutes of 720p at {FPS} fps", f"{theirs_s:.0f}", f"{ours_s:.0f}", result, peak_mb]


def analyze(video: Path, out: Path) -> tuple[float, str]:
    command = [sys.executable, "-m", "fer_tf.analyze", video, "--out", out]
    seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    return seconds, f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6:,.0f}"


def decode(video: Path) -> None:
    """No frame is converted to RGB."""
    deque(read_video(video), 0)
