"""What is done so far, as RECORDING/SETTINGS/ folders that any number of processes share.

An unfinished recording has a file for each minute. Those hold appearances, and go when its findings are written.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, count, islice
from pathlib import Path

from filelock import FileLock

from fer_tf import __version__
from fer_tf.analysis.findings import Findings, Rest, findings_of
from fer_tf.analysis.footage import Footage, joined
from fer_tf.analysis.observing import Numbered, frames_wanted, observe
from fer_tf.analysis.settings import Settings
from fer_tf.arrays import read_arrays, write_arrays
from fer_tf.errors import DamagedFile, UnreadableMedia, UserError
from fer_tf.files import sweep
from fer_tf.formats import Format
from fer_tf.inference.recognizer import Recognizer
from fer_tf.media import FOLDER_FPS, FrameFolder, timing
from fer_tf.media.sampling import sample_clip
from fer_tf.vision.clip import PREPROCESSING

ANALYSIS_FORMAT = Format()

Place = Path | FrameFolder
Progress = Callable[[float], object]  # Takes the recording's time that has been reached.


class Analyst:
    def __init__(self, recognizer: Recognizer, settings: Settings, root: Path) -> None:
        self.scorer, self.classes, self.settings, self.root = recognizer.scorer, recognizer.classes, settings, root
        reference = settings.reference
        self.resting = self._resting(reference) if isinstance(reference, Path) else None
        told = settings._replace(reference=None), _identity(reference) if isinstance(reference, Path) else reference
        self.key = key_of(told, recognizer.scorer.fingerprint, PREPROCESSING.version, __version__)

    def folder(self, place: Place) -> Path:
        return self.root / _identity(place) / self.key

    def lock(self, place: Place) -> FileLock:
        """The system frees it when its process dies."""
        return FileLock(self.folder(place).with_name("lock"))

    def finish(self, place: Place, progress: Progress) -> Path:
        """Under the lock: do what is left of a recording. Gives the file of its findings."""
        folder = self.folder(place)
        sweep(folder.parent)
        if not _if_sound(Findings, stored := folder / "findings.npz"):
            parts, damage = [], ""
            try:
                for part in self._parts(place, folder / "parts"):
                    parts.append(part)
                    progress(part.times[-1])
            except UnreadableMedia as error:
                damage = str(error)
            if not parts and not damage:
                damage = f"it has no frames from {self.settings.start_s:g} s to the end of the time to analyze"
            footage, end_s = self._joined(parts), min(self.settings.stop_s, (timing(place) or (0, 0))[1] or 1e18)
            rest = self._rest(place) if parts else None
            _write(stored, findings_of(footage, self.scorer.record, rest, end_s, damage))
        for unfinished in folder.parent.glob("*/parts"):  # Also under other settings.
            shutil.rmtree(unfinished)
        return stored

    def _parts(self, place: Place, folder: Path) -> Iterator[Footage]:
        done: list[Footage] = []
        while part := _if_sound(Footage, folder / f"{len(done)}.npz"):
            done.append(part)
            yield part
        frames = self._after(done[-1], place) if done else self._frames(place, self.settings.start_s)
        for number, part in zip(count(len(done)), observe(frames, self.scorer, self.settings.rate)):
            _write(folder / f"{number}.npz", part)
            yield part

    def _after(self, done: Footage, place: Place) -> Iterator[Numbered]:
        """The frames from its last on. If that has another number now, the jump has passed over damage."""
        last = done.numbers[-1], done.times[-1]
        with closing(self._frames(place, last[1])) as frames:  # type: ignore[type-var]
            first = list(islice(frames, 1))
            if [(number, frame.time_s) for number, frame in first] == [last]:
                yield from chain(first, frames)
                return
        yield from (each for each in self._frames(place, self.settings.start_s) if each[0] >= last[0])

    def _frames(self, place: Place, start_s: float, stop_s: float | None = None) -> Iterator[Numbered]:
        config, settings = self.scorer.record.config, self.settings
        return sample_clip(place, frames_wanted(config, settings.rate, start_s, stop_s or settings.stop_s))

    def _joined(self, parts: Iterable[Footage]) -> Footage:
        return joined(list(parts), len(self.classes), self.settings.rate)

    def _rest(self, place: Place) -> Rest:
        _, start_s, stop_s, reference = self.settings
        if not isinstance(reference, tuple):
            return (start_s, stop_s) if reference == "own" else self.resting
        if start_s <= reference[0] and reference[1] <= stop_s:
            return reference
        parts: list[Footage] = []
        with suppress(UnreadableMedia):
            for part in observe(self._frames(place, *reference), self.scorer, self.settings.rate):
                parts.append(part)
        return self._joined(parts)

    def _resting(self, path: Path) -> Footage:
        remedy = "Give a photo or video of people at rest."
        try:
            frames = self._frames(FrameFolder(path, FOLDER_FPS) if path.is_dir() else path, 0, float("inf"))
            footage = self._joined(observe(frames, self.scorer, self.settings.rate))
        except UnreadableMedia as error:
            raise UserError(f"The reference {path} cannot be read: {error}. {remedy}") from error
        if not len(footage.tracks):
            raise UserError(f"The reference {path} shows no face. {remedy}")
        return footage


def read[Stored: (Footage, Findings)](kind: type[Stored], path: Path) -> Stored:
    return kind(**ANALYSIS_FORMAT.opened(read_arrays(path), path))


def _if_sound[Stored: (Footage, Findings)](kind: type[Stored], path: Path) -> Stored | None:
    """What is missing or damaged is done again."""
    with suppress(DamagedFile):
        return read(kind, path)
    return None


def _write(path: Path, content: Footage | Findings) -> None:
    write_arrays(path, ANALYSIS_FORMAT.stamped(content._asdict()))


def _identity(place: Place) -> str:
    """The same wherever a machine has mounted the file, and without reading gigabytes."""
    files = place.files() if isinstance(place, FrameFolder) else sorted(place.iterdir()) if place.is_dir() else [place]
    return key_of(
        [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files],
        _head(files[0]),
        getattr(place, "fps", 0),
    )


def _head(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as opened:  # Its reader says what is wrong with it.
        return opened.read(2**16)
    return b""


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
