"""Time fer_tf beside each peer, in one run, and print Markdown tables.

DATA holds photos/, cremad/ (360p clips), video/ (720p clips), ravdess/, fairface/ and london/.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import isolated, show

BESIDE_PEERS = (
    "flow",
    "detection",
    "faces",
    "preparation",
    "video",
    "session",
    "folder",
    "serving",
    "training",
    "start",
)
ALONE = ("stages", "interfaces", "endurance", "hour")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=BESIDE_PEERS + ALONE, default=BESIDE_PEERS + ALONE)
    args = parser.parse_args()
    columns: list[str] = []
    for name in args.only:
        with tempfile.TemporaryDirectory() as cache:
            quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "TQDM_DISABLE": "1"}
            columns = isolated(show, name, args.data.resolve(), columns, FER_TF_CACHE=cache, **quiet)


if __name__ == "__main__":
    main()
