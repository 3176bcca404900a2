"""The data sets known by name, and the one way to open any data set."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from fer_tf.datasets import afew, baum, cremad, demo, fer2013, ferplus, multipie, own, ravdess, samm
from fer_tf.datasets.names import expression_named
from fer_tf.datasets.sample import Dataset
from fer_tf.datasets.sheets import SHEET_SUFFIXES
from fer_tf.datasets.walk import MissingFile
from fer_tf.errors import UserError


@dataclass(frozen=True)
class Entry:
    read: Callable[[Path], Dataset]
    obtain: str  # Where to apply for it or download it.
    layout: str  # What the data folder should hold.
    defaults: Mapping[str, Any] = field(default_factory=dict)  # Settings, nested as in a pipeline file.


def _paper(method: str, protocol: str) -> dict[str, Any]:
    return {"method": method, "preset": "paper", "protocol": protocol}


_GUARDED = {"guard": True}  # Web searches found many of its pictures more than once.
_EVERY_FRAME = {"preprocess": {"fps": samm.FPS}, "sampling": {"frames": "every"}}

CATALOG = {
    "afew5": Entry(partial(afew.read, edition=5), afew.OBTAIN, afew.LAYOUT, _paper("four-channel", "official")),
    "afew6": Entry(partial(afew.read, edition=6), afew.OBTAIN, afew.LAYOUT, _paper("two-stream", "official")),
    "baum1a": Entry(partial(baum.read, part="a"), baum.OBTAIN, baum.LAYOUT, _paper("four-channel", "loso")),
    "baum1s": Entry(partial(baum.read, part="s"), baum.OBTAIN, baum.LAYOUT, _paper("four-channel", "loso")),
    "samm": Entry(samm.read, samm.OBTAIN, samm.LAYOUT, _paper("four-channel", "loso") | _EVERY_FRAME),
    "multipie": Entry(multipie.read, multipie.OBTAIN, multipie.LAYOUT, _paper("two-stream", "kfold")),
    "ravdess": Entry(ravdess.read, ravdess.OBTAIN, ravdess.LAYOUT),
    "cremad": Entry(cremad.read, cremad.OBTAIN, cremad.LAYOUT),
    "fer2013": Entry(fer2013.read, fer2013.OBTAIN, fer2013.LAYOUT, _GUARDED),
    "ferplus": Entry(ferplus.read, ferplus.OBTAIN, ferplus.LAYOUT, _GUARDED),
}


def canonical_name(name: str) -> str:
    """AFEW6 is afew6, unless it is the name of a folder."""
    known = name.strip().lower()
    return known if known in (*CATALOG, "demo") and not Path(name).exists() else name


def is_own(name: str) -> bool:
    """Whether it is a user's folder or sheet."""
    return canonical_name(name) not in (*CATALOG, "demo")


def open_dataset(name: str, data_dir: str | Path | None = None, columns: str = "") -> Dataset:
    """Index a data set, given its name or the path of a folder or sheet. No photo or video is decoded yet,
    but for a few that tell frames from photos. `columns` is as `--columns`."""
    name = canonical_name(name)
    if columns and Path(name).suffix.lower() not in SHEET_SUFFIXES:
        raise UserError("--columns names the columns of a sheet, and the data set is none. Leave it out.")
    if name == "demo":
        return demo.read()
    if name in CATALOG:
        return _open_known(name, data_folder(name, data_dir))
    path = Path(name).expanduser()
    if name and path.is_dir():
        return _open_folder(path, data_dir)
    if path.suffix.lower() in SHEET_SUFFIXES:
        return _open_sheet(path, Path(data_dir).expanduser() if data_dir else path.parent, columns)
    raise UserError(
        f"Unknown data set {name!r}. Give a folder of class folders, a .csv, .tsv, .txt, .json or .xlsx sheet, "
        f"or one of: {', '.join([*CATALOG, 'demo'])}."
    )


def data_folder(name: str, data_dir: str | Path | None = None) -> Path:
    """Where the data set of that name is looked for. The folder may not exist."""
    if data_dir:
        return Path(data_dir).expanduser()
    root = Path(os.environ.get("FER_TF_DATA") or "data").expanduser()
    if name == "ferplus" and not (root / name).exists() and (root / "fer2013").exists():
        return root / "fer2013"
    return root / name


def _open_known(name: str, folder: Path) -> Dataset:
    entry = CATALOG[name]
    remedy = f"Point --data-dir at an unpacked folder like this:\n{entry.layout}\n{entry.obtain}"
    _check_folder(folder, remedy)
    try:
        dataset = entry.read(folder)
    except MissingFile as error:
        raise UserError(f"{error} {remedy}") from error
    return _usable(dataset, f"Found no {name} samples in {folder}.", remedy)


def _open_folder(folder: Path, data_dir: str | Path | None) -> Dataset:
    if data_dir:
        raise UserError(f"--dataset is already a folder ({folder}), so leave out --data-dir.")
    dataset = own.read_folder(folder)
    name = dataset.name.lower()
    if name in CATALOG and not any(map(expression_named, dataset.classes)):  # Its actors would be the classes.
        raise UserError(f"{folder} has no class folders. Use --dataset {name} --data-dir {folder}.")
    return _usable(dataset, f"Found no samples in {folder}.", own.FOLDER_REMEDY)


def _open_sheet(sheet: Path, folder: Path, columns: str) -> Dataset:
    if not sheet.exists():
        raise UserError(f"The sheet {sheet} does not exist.")
    _check_folder(folder, own.SHEET_REMEDY)
    return _usable(own.read_sheet(sheet, folder, columns), f"Found no samples in {sheet}.", own.SHEET_REMEDY)


def _check_folder(folder: Path, remedy: str) -> None:
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise UserError(f"The data folder {folder} {problem}. {remedy}")


def _usable(dataset: Dataset, problem: str, remedy: str) -> Dataset:
    if dataset.samples:
        return dataset
    for reason, count in Counter(entry.reason for entry in dataset.skipped).most_common(1):
        example = next(entry.source for entry in dataset.skipped if entry.reason == reason)
        problem += f" Skipped {count:,}, such as {example}: {reason}."
    raise UserError(f"{problem} {remedy}")
