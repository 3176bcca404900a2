"""Fit how a reference corrects a model's scores on RAVDESS actors 1 to 10; report on 11 to 20 and on other sets.

Each neutral clip in turn is the reference for that actor's other clips. DATA holds ravdess/, london/ and cremad/.
"""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from sklearn.metrics import recall_score

import fer_tf

fer_tf.tune_process()

from benchmarks.tracked import REPORTING, TUNING, main_tracks, print_table, takes_of  # noqa: E402
from fer_tf.datasets import open_dataset  # noqa: E402
from fer_tf.inference.correction import Pairs, at_rest, fit_corrections  # noqa: E402
from fer_tf.inference.recognizer import Recognizer  # noqa: E402
from fer_tf.inference.reference import ALONE, AMONG_OTHERS, Reference  # noqa: E402
from fer_tf.inference.stream import score_in_batches  # noqa: E402
from fer_tf.vision.appearance import appearance_distances  # noqa: E402


class Clips(NamedTuple):
    scores: np.ndarray
    frames: list[np.ndarray]  # The scores of each one's frames.
    truth: np.ndarray
    actors: np.ndarray
    appearances: np.ndarray
    pairs: Pairs


def rows(recognizer: Recognizer, data: Path) -> Iterator[tuple]:
    tuning, reporting = (scored(recognizer, data, actors) for actors in (TUNING, REPORTING))
    fitted = fit_corrections(tuning.scores, tuning.frames, tuning.truth, tuning.pairs, recognizer.classes)
    yield "RAVDESS actors 1 to 10", "the fit, and the model's own, used below", fitted, recognizer.record.corrections
    yield from ravdess("RAVDESS actors 1 to 10", tuning, recognizer)
    yield from ravdess("RAVDESS actors 11 to 20", reporting, recognizer)
    yield from london(recognizer, data)
    yield cremad(recognizer, data)


def scored(recognizer: Recognizer, data: Path, actors: Sequence[int]) -> Clips:
    settings = recognizer.record.config.preprocess
    takes = [(actor, *take) for actor in actors for take in takes_of(data, actor, settings)]
    owners, labels, tracks = zip(*takes, strict=True)
    scores = np.stack([recognizer.scorer.score_track(track.faces, track.times) for track in tracks])
    truth, looks = list(map(recognizer.classes.index, labels)), [track.appearances.mean(0) for track in tracks]
    frames = [np.stack(score_in_batches(recognizer.scorer, list(track.faces))) for track in tracks]
    return Clips(scores, frames, np.array(truth), np.array(owners), np.array(looks), Pairs.among(labels, owners))


def ravdess(name: str, clips: Clips, recognizer: Recognizer) -> Iterator[tuple]:
    (samples, references), classes = clips.pairs, recognizer.classes
    table = appearance_distances(clips.appearances, clips.appearances).numpy()
    before, truth, distances = clips.scores[samples], clips.truth[samples], table[samples, references]
    both = np.array([clips.scores, list(map(at_rest, clips.frames))])
    after = recognizer.record.corrections.of_clip(both[:, samples], both[:, references], classes)
    answers = before.argmax(1), np.where(distances[:, None] < ALONE, after, before).argmax(1)
    yield name, "accuracy", *(np.mean(each == truth) for each in answers)
    yield name, "UAR", *(recall_score(truth, each, labels=np.unique(truth), average="macro") for each in answers)
    yield name, "recall of neutral", *(np.mean((each == truth)[truth == classes.index("neutral")]) for each in answers)
    yield from _frames(name, clips, recognizer)
    chosen = np.unique(references)
    yield from _reach(name, distances, table[chosen][clips.actors[chosen, None] != clips.actors])


def london(recognizer: Recognizer, data: Path) -> Iterator[tuple]:
    paths, settings = sorted(data.glob("london/neutral/*.jpg")), recognizer.record.config.preprocess
    smiles = [data / "london/smiling" / path.name for path in paths]
    references = [Reference.of_track(track, recognizer.scorer) for track in main_tracks(paths, settings)]
    relit = [recognizer.reference(_relit(Image.open(path))) for path in paths]
    trials = {
        "smiles named happiness": (smiles, references, "happiness"),
        "the same, by a reference in dim, warm light from one side (synthetic)": (smiles, relit, "happiness"),
        "the neutral photo, retaken (synthetic), named neutral": (list(map(_retaken, paths)), references, "neutral"),
        "the same, by the reference in other light": (list(map(_retaken, paths)), relit, "neutral"),
    }
    for measure, (photos, rests, label) in trials.items():
        before = [faces[0] for faces in recognizer.predict_photos(photos)]
        after = [recognizer.predict(photo, reference=rest)[0] for photo, rest in zip(photos, rests, strict=True)]
        yield "London", measure, *(np.mean([face.label == label for face in faces]) for faces in (before, after))
        yield "London", "of those photos, it applies to", "", np.mean([face.referenced for face in after])
    smiling = np.concatenate([track.appearances for track in main_tracks(smiles, settings)])
    table = appearance_distances(np.stack([each.appearance for each in references]), smiling).numpy()
    yield from _reach("London", np.diag(table), table[~np.eye(len(table), dtype=bool)])


def cremad(recognizer: Recognizer, data: Path) -> tuple:
    samples = open_dataset("cremad", data / "cremad").samples
    (rest,) = (recognizer.reference(each.media) for each in samples if each.label == "neutral")
    samples = [each for each in samples if each.label != "neutral"]

    def right(reference: Reference | None) -> int:
        faces = (next(recognizer.predict_video(each.media, per="clip", reference=reference)) for each in samples)
        return sum(face.label == each.label for face, each in zip(faces, samples, strict=True))

    return "CREMA-D, one actor at 30 fps", f"right, of {len(samples)} expressive clips", right(None), right(rest)


def _frames(name: str, clips: Clips, recognizer: Recognizer) -> Iterator[tuple]:
    (samples, references), classes = clips.pairs, recognizer.classes
    before, counts = np.concatenate([clips.frames[n] for n in samples]), [len(clips.frames[n]) for n in samples]
    rests, truth = (
        np.repeat([at_rest(clips.frames[n]) for n in references], counts, 0),
        clips.truth[samples].repeat(counts),
    )
    after = recognizer.record.corrections.frame.apply(before, rests, classes).numpy()
    right = [each.argmax(1) == truth for each in (before, after)]
    yield name, "single frames: accuracy", *np.mean(right, 1)
    yield name, "single frames: recall of neutral", *(each[truth == classes.index("neutral")].mean() for each in right)


def _reach(name: str, own: np.ndarray, strangers: np.ndarray) -> Iterator[tuple]:
    for where, limit in (("alone", ALONE), ("among others", AMONG_OTHERS)):
        yield name, f"it applies to the person, {where}", "", np.mean(own < limit)
        yield name, f"it applies to another person, {where}, where its own is absent", "", np.mean(strangers < limit)


def _retaken(path: Path) -> bytes:
    """A little turned, moved, smaller and brighter, and compressed again."""
    photo = Image.open(path).rotate(3, Image.Resampling.BICUBIC, translate=(9, -6))
    ImageEnhance.Brightness(ImageOps.scale(photo, 0.85)).enhance(1.1).save(file := io.BytesIO(), "jpeg", quality=80)
    return file.getvalue()


def _relit(photo: Image.Image) -> np.ndarray:
    return np.uint8(np.asarray(photo) * np.linspace(0.45, 0.8, photo.width)[:, None] * [1, 0.9, 0.75])


if __name__ == "__main__":
    print_table(rows, __doc__, "without", "with a reference")
