"""Analyze each recording that no other process is at, wait for the rest, and write the results."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from tqdm import tqdm

from fer_tf.analysis.annotating import annotate_recording
from fer_tf.analysis.findings import Findings
from fer_tf.analysis.folder import check_folder, write_folder
from fer_tf.analysis.settings import Settings
from fer_tf.analysis.study import Recording, Study
from fer_tf.analysis.work import Analyst, Place, Progress, key_of, read
from fer_tf.errors import UserError
from fer_tf.files import sweep, write_text
from fer_tf.inference.correction import require_neutral
from fer_tf.inference.inputs import Input, find_inputs
from fer_tf.inference.recognizer import Recognizer
from fer_tf.media import timing
from fer_tf.reporting.rows import printable

log = logging.getLogger(__name__)

WORK = ".analysis"
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
DAY_S = 86_400


def find_recordings(words: Sequence[str], fps: float | None = None) -> list[Input]:
    if not words:
        raise UserError("Give at least one recording.")
    found = find_inputs(words, fps)
    if odd := [
        each.source for each in found if each.is_camera or (isinstance(each.place, Path) and not each.place.is_file())
    ]:
        raise UserError(f"{odd[0]} is not a file, and a recording is read more than once. Save it to a file first.")
    videos = [each for each in found if not each.is_photo]
    if not videos:
        remedy = "Use `predict` for photos, or give a folder of numbered frames with --fps."
        raise UserError(f"There is no video in {', '.join(words)}. {remedy}")
    if len(videos) < len(found):
        log.info("Photos left out: %d.", len(found) - len(videos))
    return list({each.source: each for each in videos}.values())


def analyze(
    recognizer: Recognizer, recordings: Sequence[Input], settings: Settings, out: Path | None, annotate: bool = False
) -> Study:
    if settings.reference:
        require_neutral(recognizer.classes)
    if out is None:
        if annotate:
            raise UserError("Annotated videos need a folder. Give `out` too.")
        with TemporaryDirectory() as folder:
            study = _study(recognizer, recordings, settings, Path(folder), False)
            held = [Recording(source, partial(Findings, *findings())) for source, findings in study.recordings]
        return Study(held, study.classes, settings)
    check_folder(out)
    study = _study(recognizer, recordings, settings, out, annotate)
    with FileLock(out / WORK / "lock"):
        write_folder(out, study, recognizer.record)
    sweep(out, DAY_S)
    return study


def _study(recognizer: Recognizer, recordings: Sequence[Input], settings: Settings, out: Path, annotate: bool) -> Study:
    analyst, stored = Analyst(recognizer, settings, out / WORK), dict[str, Path]()
    lengths = {each.source: _length(each.place, settings) for each in recordings}  # type: ignore[arg-type]
    total = sum(lengths.values()) * (1 + annotate)
    with tqdm(desc="Analyzing", total=total, bar_format=BAR, delay=2, disable=None, smoothing=0.05) as bar:
        for patience in (0, -1):  # The second round waits for other processes, and takes over from any that die.
            for each in (each for each in recordings if each.source not in stored):
                place: Place = each.place  # type: ignore[assignment]
                stage = partial(_stage, bar, settings.start_s, lengths[each.source])
                if patience:
                    log.info("Waiting for the process that is at %s.", printable(each.source))
                with suppress(Timeout), analyst.lock(place).acquire(patience):
                    with stage() as progress:
                        stored[each.source] = analyst.finish(place, progress)
                    if annotate:
                        with stage() as progress:
                            _annotate(each, stored[each.source], analyst, out, progress)
                    if bar.disable:
                        log.info("Done: %s (%d of %d).", printable(each.source), len(stored), len(recordings))
    found = [Recording(each.source, partial(read, Findings, stored[each.source])) for each in recordings]
    return Study(found, recognizer.classes, settings)


def _annotate(recording: Input, stored: Path, analyst: Analyst, out: Path, progress: Progress) -> None:
    """A note tells which video shows these findings. It holds only until that is replaced."""
    found, note = read(Findings, stored), stored.with_name(f"annotated-{key_of(recording.name)}.txt")
    with suppress(OSError, ValueError):
        written, name = note.read_text("utf-8").split(" ", 1)
        if (out / name).stat().st_mtime_ns == int(written):
            return
    if len(found.times):
        video = annotate_recording(recording, found, analyst.classes, analyst.settings, out, progress)
        write_text(note, f"{video.stat().st_mtime_ns} {os.path.relpath(video, out)}")


@contextmanager
def _stage(bar: tqdm, start_s: float, length_s: float) -> Iterator[Progress]:
    """One pass over one recording."""
    before = bar.n
    yield lambda time_s: bar.update(before + min(time_s - start_s, length_s) - bar.n)
    bar.total -= before + length_s - bar.n  # What was done already must not count as speed.


def _length(place: Place, settings: Settings) -> float:
    return max(min((timing(place) or (0, 0))[1], settings.stop_s) - settings.start_s, 0)
