"""Peak memory of `prepare` from an empty cache, for a tenth of a RAVDESS folder and for all of it.

python benchmarks/prepare_memory.py RAVDESS_FOLDER     (Linux)
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(clips: list[Path]) -> float:
    """Peak resident megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        for clip in clips:
            (data / clip.name).symlink_to(clip.resolve())
        command = [sys.executable, "-m", "fer_tf.prepare", "--dataset", "ravdess", "--data-dir", data, "--out", scratch]
        process = subprocess.Popen(command, env=os.environ | {"FER_TF_CACHE": scratch}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("prepare failed")
        return usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    clips = sorted(Path(sys.argv[1]).rglob("*.mp4"))
    for part in (clips[::10], clips):
        print(f"{len(part):,} clips: {measure(part):,.0f} MB at most")


if __name__ == "__main__":
    main()
