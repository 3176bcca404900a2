"""RAVDESS: modality-channel-emotion-intensity-statement-repetition-actor.mp4."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fer_tf.datasets.sample import Dataset, Sample, Skipped, subjects_of
from fer_tf.datasets.sorting import file_stem, sort_out
from fer_tf.datasets.walk import find_files, source_of
from fer_tf.media import is_video, timing

HOME = "https://zenodo.org/records/1188976"
OBTAIN = f"Add --download to fetch it, or get the Video_Speech archives from {HOME}."
LAYOUT = "  Actor_01/01-01-03-01-01-01-01.mp4"
TERMS = "RAVDESS, Livingstone and Russo 2018, CC BY-NC-SA 4.0 (non-commercial)"
EMOTIONS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")
ACTORS = range(1, 25)
CLIPS = 1440
NAME = re.compile(r"0[123]-(?P<channel>0[12])-(?P<emotion>0[1-8])(-0[12]){3}-(?P<actor>\d\d)")


def read(folder: Path) -> Dataset:
    # Each take is released twice, with and without sound, under names that differ in the first field.
    samples, skipped = sort_out(_entries(folder), identity=lambda sample: file_stem(sample)[3:])
    return Dataset("ravdess", TERMS, samples, skipped, _reductions(samples), published={"all": CLIPS})


def _entries(folder: Path) -> Iterator[Sample | Skipped]:
    for path in find_files(folder):
        source, name = source_of(path, folder), NAME.fullmatch(path.stem)
        if not name:
            if is_video(path):
                yield Skipped(source, "not named like a RAVDESS clip")
        elif not is_video(path):
            yield Skipped(source, "audio or another file that is not a video")
        elif name["channel"] == "02":
            yield Skipped(source, "song, not speech")
        else:
            sex = "male" if int(name["actor"]) % 2 else "female"
            yield Sample(source, path, EMOTIONS[int(name["emotion"]) - 1], name["actor"], groups={"sex": sex})


def _reductions(samples: Sequence[Sample]) -> list[str]:
    found = []
    if len(samples) < CLIPS:
        found.append(f"{len(subjects_of(samples))} of {len(ACTORS)} actors, {len(samples):,} of {CLIPS:,} clips")
    first = next(filter(None, (timing(sample.media) for sample in samples)), None)
    if first and first[0] < 29:
        found.append(f"about {first[0]:.0f} frames a second instead of 30")
    if not found:
        return []
    return [f"This is a reduced copy of RAVDESS ({', '.join(found)}), not the published benchmark."]
