"""Where the rows go. A file of results is replaced only by a whole one, and no other file ever is."""

import csv
import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from fer_tf.errors import UserError
from fer_tf.files import numbered
from fer_tf.reporting.rows import Layout, Row, are_our_columns, as_csv, as_json_lines, as_table

log = logging.getLogger(__name__)

LAYOUTS = {".csv": as_csv, ".jsonl": as_json_lines}
LONGEST_HEADER = 2**20

Write = Callable[[Row], object]


def check_output(path: Path) -> None:
    if path.suffix.lower() not in LAYOUTS:
        raise UserError(f"--output takes a .csv or .jsonl file; got {path}.")
    if _is_stream(path):
        return
    if path.exists() and not _is_ours(path):
        raise UserError(f"{path} is not a file of `predict`, so it is not replaced. Give --output another name.")
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not all(os.access(each, os.W_OK) for each in (folder, target) if each.exists()):
        raise UserError(f"{path} or its folder cannot be written. Give --output another place.")


@contextmanager
def open_rows(path: Path | None, classes: Sequence[str], referenced: bool = False) -> Iterator[Write]:
    """Without a path: a table on a terminal, and CSV in a pipe. Each row is flushed as it is written."""
    if path is None:
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
        yield _streamed(sys.stdout, as_table(referenced) if sys.stdout.isatty() else as_csv(classes))
        return
    layout = LAYOUTS[path.suffix.lower()](classes)
    if _is_stream(path):
        with _open(path, "w") as file:
            yield _streamed(file, layout)
    else:
        with _replacing(path, layout) as write:
            yield write


def _streamed(file: TextIO, layout: Layout) -> Write:
    file.write(layout.header)
    return lambda row: file.write(layout.line(row))


@contextmanager
def _replacing(path: Path, layout: Layout) -> Iterator[Write]:
    target = Path(os.path.realpath(path))  # A link stays a link.
    target.parent.mkdir(parents=True, exist_ok=True)
    partial, kept_bytes = _new_partial(target.with_suffix(".partial"), path.suffix), 0

    def write(row: Row) -> None:
        nonlocal kept_bytes
        try:
            file.write(("" if kept_bytes else layout.header) + layout.line(row))
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}. Make room, or give another --output.") from error
        kept_bytes = file.tell()

    file = _open(partial, "w")
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield write
        os.fsync(file.fileno())
        file.close()
        check_output(path)  # Hours may have passed.
        partial.replace(target)
    except BaseException:
        with suppress(OSError):  # Closing tries the failed write again.
            file.close()
        if kept_bytes:
            os.truncate(partial, kept_bytes)  # Half a row could be read as a whole one.
            log.warning("The rows so far are in %s.", partial)
        else:
            partial.unlink()
        raise


def _new_partial(stem: Path, suffix: str) -> Path:
    """Neither that of a run under way nor what an earlier one has left."""
    stems = numbered(stem)
    while True:
        with suppress(FileExistsError):
            (partial := Path(f"{next(stems)}{suffix}")).touch(exist_ok=False)
            return partial


def _open(path: Path, mode: str) -> TextIO:
    return path.open(mode, 1, "utf-8", "backslashreplace", "")  # type: ignore[return-value]


def _is_stream(path: Path) -> bool:
    """A named pipe or a device holds nothing to lose, and must not be read or renamed over."""
    return path.is_fifo() or path.is_char_device()


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with _open(path, "r") as file:
        first = file.readline(LONGEST_HEADER)
    with suppress(ValueError, TypeError, csv.Error):
        return not first or are_our_columns(
            [*json.loads(first).keys()] if first[0] == "{" else next(csv.reader([first]))
        )
    return False
