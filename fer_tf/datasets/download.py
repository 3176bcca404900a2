"""Fetching RAVDESS from its publisher."""

import errno
import logging
import shutil
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Sequence
from http.client import HTTPException, IncompleteRead
from pathlib import Path, PureWindowsPath
from typing import IO

from tqdm import tqdm

from fer_tf import __version__
from fer_tf.datasets import ravdess
from fer_tf.datasets.sample import subjects_of
from fer_tf.errors import UserError
from fer_tf.files import atomic

logger = logging.getLogger(__name__)

PUBLISHER = f"{ravdess.HOME}/files"
GIGABYTES_AN_ACTOR = 0.5
TIMEOUT_S = 60


def download_ravdess(folder: Path, actors: Sequence[int], base_url: str = PUBLISHER) -> None:
    """Put each actor's speech clips in `folder`/Actor_NN, unless they are in `folder` already."""
    if unknown := sorted(set(actors) - set(ravdess.ACTORS)):
        raise UserError(f"RAVDESS has actors 1 to {len(ravdess.ACTORS)}, and no actor {unknown[0]}.")
    present = subjects_of(ravdess.read(folder).samples) if folder.is_dir() else []
    wanted = sorted({f"{actor:02}" for actor in actors} - set(present))
    if not wanted:
        return
    logger.info(
        "%s. Downloading %d of its actors, about %.1f GB, from %s to %s.",
        *(ravdess.TERMS, len(wanted), len(wanted) * GIGABYTES_AN_ACTOR, base_url, folder),
    )
    for actor in wanted:
        url = f"{base_url}/Video_Speech_Actor_{actor}.zip"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as archive:
                _fetch(url, archive, f"Actor {actor}")
                _unpack(archive, actor, folder / f"Actor_{actor}")
        except (OSError, HTTPException, zipfile.BadZipFile, zlib.error) as error:
            remedy = "Run the command again to go on from this actor, or unpack that archive there yourself."
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                remedy = "Make room there and run the command again, or choose another --data-dir."
            raise UserError(f"Could not download {url} to {folder}: {error}. {remedy}") from error


def _fetch(url: str, file: IO[bytes], title: str) -> None:
    request = urllib.request.Request(url, headers={"User-Agent": f"fer_tf/{__version__}"})
    with urllib.request.urlopen(request, timeout=TIMEOUT_S) as response:
        size = response.length
        try:
            with tqdm.wrapattr(response, "read", total=size, desc=title, disable=None) as counted:
                shutil.copyfileobj(counted, file)
        except IncompleteRead as error:
            raise ConnectionError("the connection closed before the last chunk") from error
    if size and file.tell() < size:
        raise ConnectionError(f"the connection closed after {file.tell():,} of {size:,} bytes")
    file.flush()  # Or is_zipfile would hide a full disk.
    if size is None and not zipfile.is_zipfile(file):
        raise ConnectionError("the connection closed early, or the reply is not a zip file")


def _unpack(file: IO[bytes], actor: str, target: Path) -> None:
    """Only the actor's clips, by their bare names: no path in the archive decides where anything goes."""
    with zipfile.ZipFile(file) as archive, atomic(target) as draft:
        draft.mkdir()
        for member in archive.namelist():
            path = PureWindowsPath(member)  # Splits at either slash.
            name = ravdess.NAME.fullmatch(path.stem)
            if name and name["actor"] == actor and path.suffix == ".mp4":
                with archive.open(member) as packed, (draft / path.name).open("wb") as clip:
                    shutil.copyfileobj(packed, clip)
        if not any(draft.iterdir()):
            raise zipfile.BadZipFile(f"the archive has no clips of actor {actor}")
