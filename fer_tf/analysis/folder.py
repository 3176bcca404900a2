"""The files that an analysis writes. They replace those of an earlier one, and no others."""

import csv
from contextlib import suppress
from pathlib import Path

from fer_tf.analysis.page import MARK, render
from fer_tf.analysis.study import EPISODE_COLUMNS, PEOPLE_COLUMNS, TABLES, Study
from fer_tf.errors import UserError
from fer_tf.files import atomic, write_text
from fer_tf.inference.record import Record
from fer_tf.reporting.cases import as_text
from fer_tf.reporting.rows import are_our_columns

FILES = ("report.html", *(f"{table}.csv" for table in TABLES))


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give --out a folder.")
    for path in (folder / name for name in FILES):
        if path.exists() and not _is_ours(path):
            raise UserError(f"{path} is not a file of `analyze`, so it is not replaced. Give --out another folder.")


def write_folder(folder: Path, study: Study, record: Record) -> None:
    check_folder(folder)  # Hours may have passed.
    for name in TABLES:
        with atomic(folder / f"{name}.csv") as draft, draft.open("w", -1, "utf-8", "backslashreplace", "") as file:
            for number, table in enumerate(study.pieces(name)):
                words = {
                    column: table[column].map(as_text, "ignore") for column in ("source", "label") if column in table
                }
                # Only with this line ending is a carriage return in a name quoted.
                table.assign(**words).to_csv(file, header=not number, index=False, lineterminator="\r\n")
    write_text(folder / "report.html", render(study, record))


def _is_ours(path: Path) -> bool:
    """A column that somebody has added makes a table theirs."""
    with suppress(OSError, csv.Error), path.open(encoding="utf-8", errors="replace", newline="") as file:
        if path.suffix == ".html":
            return MARK in file.read(1000)
        *names, last = next(csv.reader(file), None) or [""]
        if path.stem == "frames":
            return last == "person" and are_our_columns(names)
        if path.stem == "episodes":
            return [*names, last] == EPISODE_COLUMNS
        return [name for name in (*names, last) if not name.startswith("share_")] == [*PEOPLE_COLUMNS, "referenced"]
    return False
