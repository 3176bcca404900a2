"""A folder of 1,000 photos by the command, beside release 0.1.1 from this repository's history."""

import csv
import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import faster, fresh_python, require, timed

RELEASE, PHOTOS = "07450b6", 1000
REPOSITORY = Path(__file__).parent.parent


def rows(data: Path) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        release, folder = Path(name, "release"), Path(name, "photos")
        archive = subprocess.check_output(["git", "archive", RELEASE, "fer_tf"], cwd=REPOSITORY)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(release, filter="data")
        folder.mkdir()
        paths = (
            sorted(data.glob("london/*/*.jpg")) + sorted(data.glob("photos/*")) + sorted(data.glob("fairface/**/*.jpg"))
        )
        for number, path in enumerate(paths[:PHOTOS]):
            (folder / f"{number}{path.suffix}").symlink_to(path)
        (ours_s, ours), (theirs_s, theirs) = (
            timed(partial(_with_a_face, code, folder)) for code in (REPOSITORY, release)
        )
    quality = f"a face in {ours} photos, against {theirs}"
    require(ours >= theirs, quality)
    yield faster(f"the command on {PHOTOS:,} photos, each", "0.1.1", ours_s / PHOTOS, theirs_s / PHOTOS, quality)


def _with_a_face(code: Path, folder: Path) -> int:
    answers = csv.DictReader(fresh_python("-m", "fer_tf", "predict", folder, cwd=code).splitlines())
    return len({row["source"] for row in answers if row["status"] == "ok"})
