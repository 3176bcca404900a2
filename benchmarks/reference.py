"""Fit how a reference corrects a model's scores on RAVDESS actors 1 to 10; report on 11 to 20 and the London set.

Each neutral clip in turn is the reference for that actor's other clips. DATA holds ravdess/ and london/.
"""

import argparse
import io
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

import fer_tf

fer_tf.tune_process()

from benchmarks.tracked import REPORTING, TUNING, main_tracks, takes_of  # noqa: E402
from fer_tf.inference.recognizer import Recognizer  # noqa: E402
from fer_tf.inference.reference import ALONE, AMONG_OTHERS, FITTED, Correction, Reference, corrected  # noqa: E402
from fer_tf.vision.appearance import appearance_distances  # noqa: E402

STRENGTHS, MARGINS, SHARPNESSES = np.arange(0.3, 1.01, 0.1), np.arange(0.25, 3.01, 0.25), np.arange(0.6, 3.01, 0.2)


class Pairs(NamedTuple):
    scores: np.ndarray
    rests: np.ndarray
    truths: np.ndarray
    distances: np.ndarray  # Of each clip's appearance from its reference's.
    strangers: np.ndarray  # Of each reference from the other actors' clips.


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reference", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    recognizer, data = fer_tf.load(args.model), args.data.resolve()
    tuning, reporting = (pairs(recognizer, data, actors) for actors in (TUNING, REPORTING))
    print(f"Fitted: {fit(tuning, recognizer.classes)}. In the package, and used below: {FITTED}.\n")
    print("| data | measure | without | with a reference |\n| --- | --- | --- | --- |")
    rows = [*ravdess("1 to 10", tuning, recognizer.classes), *ravdess("11 to 20", reporting, recognizer.classes)]
    for name, measure, *shares in [*rows, *london(recognizer, data)]:
        print(f"| {name} | {measure} |", *("|" if share is None else f"{share:.1%} |" for share in shares))


def pairs(recognizer: Recognizer, data: Path, actors: Sequence[int]) -> Pairs:
    scorer, rows, strangers = recognizer.scorer, [], []
    takes = {actor: takes_of(data, actor, recognizer.record.config.preprocess) for actor in actors}
    takes = {actor: [take for take in own if len(take.track.ids)] for actor, own in takes.items()}
    looks = {actor: np.stack([take.track.appearances.mean(0) for take in own]) for actor, own in takes.items()}
    for actor, own in takes.items():
        scores = [np.asarray(scorer.score_track(take.track.faces, take.track.times)) for take in own]
        others = np.concatenate([each for other, each in looks.items() if other != actor])
        for chosen in (take for take in own if take.label == "neutral"):
            reference = Reference.of(chosen.track, scorer)
            near, far = (
                appearance_distances(each, reference.appearance[None])[:, 0] for each in (looks[actor], others)
            )
            strangers.append(far)
            rows += [
                (score, reference.clip, recognizer.classes.index(take.label), distance)
                for take, score, distance in zip(own, scores, near.numpy(), strict=True)
                if take is not chosen
            ]
    return Pairs(*map(np.array, zip(*rows, strict=True)), np.concatenate(strangers))


def fit(tuning: Pairs, classes: Sequence[str]) -> Correction:
    """For the mean recall of the classes, with neutral as half of it, as in real footage. Then for the likelihood."""
    neutral = tuning.truths == classes.index("neutral")
    weights = np.where(neutral, 1, 1 / (len(set(tuning.truths)) - 1)) / np.bincount(tuning.truths)[tuning.truths]

    def answers(by: Correction) -> np.ndarray:
        return corrected(tuning.scores, tuning.rests, classes, by).numpy()

    grid = (Correction(round(float(strength), 2), float(margin)) for strength, margin in product(STRENGTHS, MARGINS))
    best = max(grid, key=lambda by: weights @ (answers(by).argmax(1) == tuning.truths))
    sharpened = (best._replace(sharpness=round(float(sharpness), 2)) for sharpness in SHARPNESSES)
    return max(sharpened, key=lambda by: weights @ np.log(answers(by)[np.arange(len(weights)), tuning.truths]))


def ravdess(actors: str, each: Pairs, classes: Sequence[str]) -> Iterator[tuple]:
    name, applies = f"RAVDESS actors {actors}", each.distances <= ALONE
    after = np.where(applies[:, None], corrected(each.scores, each.rests, classes), each.scores)
    right = [scores.argmax(1) == each.truths for scores in (each.scores, after)]
    yield name, "accuracy", *np.mean(right, 1)
    yield name, "UAR", *(np.mean([hits[each.truths == truth].mean() for truth in set(each.truths)]) for hits in right)
    yield name, "recall of neutral", *(hits[each.truths == classes.index("neutral")].mean() for hits in right)
    yield name, "the actor's clips that it applies to", None, applies.mean()
    yield name, "the same, were they among others", None, np.mean(each.distances <= AMONG_OTHERS)
    yield from _strangers(name, each.strangers)


def london(recognizer: Recognizer, data: Path) -> Iterator[tuple]:
    paths = sorted(data.glob("london/neutral/*.jpg"))
    references = [
        Reference.of(track, recognizer.scorer) for track in main_tracks(paths, recognizer.record.config.preprocess)
    ]
    smiles = [Image.open(data / "london/smiling" / path.name) for path in paths]
    relit = [recognizer.reference(_relit(Image.open(path))) for path in paths]
    trials = {
        "smiles named happiness": (smiles, references, "happiness"),
        "the same, by a reference in dim, warm light (synthetic)": (smiles, relit, "happiness"),
        "the neutral photo, retaken (synthetic), named neutral": (map(_retaken, paths), references, "neutral"),
    }
    for measure, (photos, rests, label) in trials.items():
        faces = [
            [recognizer.predict(photo, reference=each)[0] for each in (None, rest)]
            for photo, rest in zip(photos, rests, strict=True)
        ]
        yield "London", measure, *np.mean([[face.label == label for face in both] for both in faces], 0)
        yield (
            "London",
            "of those photos, the ones that it applies to",
            None,
            np.mean([both[1].referenced for both in faces]),
        )
    looks = np.stack([each.appearance for each in references])
    others = appearance_distances(looks, looks).numpy()[~np.eye(len(looks), dtype=bool)]
    yield from _strangers("London", others)


def _strangers(name: str, distances: np.ndarray) -> Iterator[tuple]:
    yield name, "other people whom it applies to, if they are alone", None, np.mean(distances <= ALONE)
    yield name, "the same, among others and without the person", None, np.mean(distances <= AMONG_OTHERS)


def _retaken(path: Path) -> bytes:
    """A little turned, moved, smaller and brighter, and compressed again."""
    photo = Image.open(path).rotate(3, Image.Resampling.BICUBIC, translate=(9, -6))
    ImageEnhance.Brightness(ImageOps.scale(photo, 0.85)).enhance(1.1).save(file := io.BytesIO(), "jpeg", quality=80)
    return file.getvalue()


def _relit(photo: Image.Image) -> np.ndarray:
    """Dimmer, warmer, and from one side."""
    return np.uint8(np.asarray(photo) * np.linspace(0.45, 0.8, photo.width)[:, None] * [1, 0.9, 0.75])


if __name__ == "__main__":
    main()
