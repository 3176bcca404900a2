"""The run folder. The same settings on the same data resume in it; anything else never touches it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from fer_tf.config import Config, read_toml, to_toml
from fer_tf.datasets.splits import Fold
from fer_tf.errors import DamagedFile, UserError
from fer_tf.files import numbered, sweep, write_text
from fer_tf.formats import Format
from fer_tf.methods.resolving import config_from
from fer_tf.nn.weights import Weights
from fer_tf.pipelines.items import Prepared
from fer_tf.workers import cluster

RUN_FORMAT = Format()


@contextmanager
def claim(out: Path | None, default: Path, config: Config, data: str) -> Iterator[Path]:
    """`out`, or else the first of `default`, `default-2`, ... that is free or holds this very run."""
    if not cluster().is_chief:
        cluster().meet()
        folder = _choose(out, default, config, data)
        if not (folder / "run.json").exists():
            raise UserError(f"The chief has no run in {folder}. Give all workers one command, data and shared folder.")
        yield folder
        return
    folder = _choose(out, default, config, data)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise UserError(f"Another run is at work in {folder}. Wait for it, or choose another --out.") from None
    with lock:
        sweep(folder)
        write_text(folder / "run.json", json.dumps(RUN_FORMAT.stamped({"data": data})))
        write_text(folder / "config.toml", to_toml(config))
        cluster().meet()
        yield folder


def refuse_taken(out: Path | None, config: Config) -> None:
    """What can be told before the work that settles the folds."""
    if out:
        _choose(out, out, config, None).mkdir(parents=True, exist_ok=True)


def data_fingerprint(items: Sequence[Prepared], folds: Sequence[Fold], inherited: Sequence[Weights]) -> str:
    """Changes with any sample's content, label or place in the folds, and with inherited weights."""
    samples = [
        (item.sample.source, item.digest, item.sample.label, item.sample.subject, item.sample.votes) for item in items
    ]
    sides = [[sample.source for sample in side] for fold in folds for side in (fold.validation, fold.test)]
    sides += filter(None, [[item.sample.source for item in items if item.content != item.digest]])  # Near-copies.
    weights = b"".join(array.tobytes() for model in inherited for array in model.values())
    # Stored runs are known by this very sum, which leaves out the preprocessing so that they outlive a change to it.
    return hashlib.sha256(json.dumps([1, samples, sides]).encode() + weights).hexdigest()


def _choose(out: Path | None, default: Path, config: Config, data: str | None) -> Path:
    if out and (conflict := _conflict(out, config, data)):
        raise UserError(f"{out} {conflict}. Choose another --out, or delete that folder.")
    return out or next(path for path in numbered(default) if not _conflict(path, config, data))


def _conflict(folder: Path, config: Config, data: str | None) -> str | None:
    if not (folder / "run.json").exists():
        used = folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*"))
        return "holds files that are not a run's" if used else None
    try:
        its_data = RUN_FORMAT.opened(json.loads((folder / "run.json").read_text()), folder)["data"]
    except DamagedFile, ValueError, KeyError, AttributeError:
        return "holds a run whose run.json is damaged"
    except UserError:
        return "holds a run of a newer fer_tf"
    if (folder / "config.toml").exists():
        # The data is known by its content, so it may have moved. What the guard does shows in that too.
        free = {key: getattr(config, key) for key in ("dataset", "data_dir", "columns", "guard")}
        earlier = replace(config_from(read_toml(folder / "config.toml")), **free)
        if earlier != config:
            changed = [line for line in to_toml(earlier).splitlines() if line not in to_toml(config).splitlines()]
            return f"holds a run with other settings ({', '.join(changed)})"
    return None if data in (its_data, None) else "holds a run on other data or other folds"
