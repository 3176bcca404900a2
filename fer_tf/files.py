"""Where the cache lives, and writing that never leaves half a file under its final name."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import platformdirs

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cache_root() -> Path:
    return Path(os.environ.get("FER_TF_CACHE") or platformdirs.user_cache_dir("fer_tf")).expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write as a file or a folder, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:  # A failed write names no file, or the draft.
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        _remove(draft)


def sweep(folder: Path, spare_s: float = 0) -> None:
    """Remove the drafts that a killed process has left. Without the folder's lock, spare those of the last while."""
    for draft in list(folder.rglob(".draft-*")):
        with suppress(FileNotFoundError):  # Its writer has just finished.
            if not spare_s or draft.stat().st_mtime < time.time() - spare_s:
                _remove(draft)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def numbered(path: Path) -> Iterator[Path]:
    """`path`, `path-2`, `path-3` and so on."""
    return (path if number == 1 else path.with_name(f"{path.name}-{number}") for number in count(1))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
