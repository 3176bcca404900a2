"""How well steady labels find episodes, in recordings joined from RAVDESS clips, and how they take real speech.

Settings are chosen on actors 1 to 10 and reported on 11 to 20. DATA holds ravdess/, cremad/ and video/.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fer_tf

fer_tf.tune_process()

from benchmarks.measure import clips  # noqa: E402
from benchmarks.tracked import FPS, REPORTING, TUNING, Take, print_table, takes_of  # noqa: E402
from fer_tf.analysis.settings import RATE  # noqa: E402
from fer_tf.inference.correction import at_rest  # noqa: E402
from fer_tf.inference.recognizer import Recognizer  # noqa: E402
from fer_tf.inference.steady import CHOSEN, REFERENCED, UNSURE, Course, Steadiness, spans_of, steady  # noqa: E402
from fer_tf.inference.stream import score_in_batches  # noqa: E402
from fer_tf.inference.tracks import score_tracks  # noqa: E402
from fer_tf.vision.follower import Sightings  # noqa: E402

PRICES_S, SURE = (0.1, 0.15, 0.2, 0.3), (0.3, 0.4, 0.5)
OVERLAP = 0.3  # A hit has the right label, and this share of the time that the two episodes cover.

Episode = tuple[int, int, int]  # Its class, first frame and end.


class Joined(NamedTuple):
    """An actor's expressive clips in a random order, with neutral ones between them."""

    scores: np.ndarray
    yaws: np.ndarray
    truth: list[Episode]  # It starts with a neutral one.
    rest: np.ndarray  # The scores of a neutral clip that is not in it.


def rows(recognizer: Recognizer, data: Path) -> Iterator[tuple]:
    classes, settings = recognizer.classes, recognizer.record.config.preprocess
    takes = {actor: takes_of(data, actor, settings) for actor in (*TUNING, *REPORTING)}
    tuning, plain = ([joined(recognizer, takes[actor], actor) for actor in actors] for actors in (TUNING, REPORTING))

    def corrected(each: Joined, rest: np.ndarray) -> Joined:
        return each._replace(scores=recognizer.record.corrections.frame.apply(each.scores, rest, classes).numpy())

    for by in (Steadiness(*each) for each in product(PRICES_S, SURE)):
        both = [*tuning, *(corrected(each, each.rest) for each in tuning)]
        yield (
            "actors 1 to 10",
            f"F1, and a second's smile: {by}",
            episode_f1(both, by),
            smiles_kept(tuning, classes, by),
        )
    kinds = {
        "no reference": plain,
        "one neutral clip as the reference": [corrected(each, each.rest) for each in plain],
        "`own` as the reference": [corrected(each, at_rest(each.scores)) for each in plain],
    }
    name = f"actors 11 to 20, {CHOSEN}"
    for kind, recordings in kinds.items():
        by = CHOSEN if recordings is plain else REFERENCED
        yield name, f"episode F1, {kind}", episode_f1(recordings, None), episode_f1(recordings, by)
    yield name, "a second's smile is an episode", smiles_kept(plain, classes, None), smiles_kept(plain, classes, CHOSEN)
    yield (
        name,
        "time that is unsure",
        "",
        np.mean([np.mean(course_of(each, CHOSEN).states == UNSURE) for each in plain]),
    )
    minutes = [_one_smile(recognizer, takes[actor]) for actor in REPORTING]
    yield name, "`--per clip` names a minute with one smile neutral", "", np.mean(np.equal(minutes, "neutral"))
    for size, paths in clips(data).items():
        yield f"the {size} clips", f"episodes in each, at {RATE:g} frames a second", *_speech(recognizer, paths)


def joined(recognizer: Recognizer, takes: Sequence[Take], seed: int) -> Joined:
    scores = [np.stack(score_in_batches(recognizer.scorer, list(take.track.faces))) for take in takes]
    reference, *calm = (place for place, take in enumerate(takes) if take.label == "neutral")
    random = np.random.default_rng(seed)
    expressive = random.permutation([place for place, take in enumerate(takes) if take.label != "neutral"])
    order = [place for each in expressive for place in (random.choice(calm), each)]
    ends = np.cumsum([0, *(len(scores[place]) for place in order)])
    truth = [(recognizer.classes.index(takes[place].label), *ends[n : n + 2]) for n, place in enumerate(order)]
    yaws = np.concatenate([takes[place].track.angles[:, 0] for place in order])
    return Joined(np.concatenate([scores[place] for place in order]), yaws, truth, at_rest(scores[reference]))


def course_of(each: Joined, by: Steadiness | None) -> Course:
    """Without settings, each frame has its own label."""
    spans = spans_of(times := np.arange(len(each.scores)) / FPS)
    if by is None:
        return Course(times, spans, each.scores, each.scores.argmax(1))
    return steady(times, spans, each.scores, each.yaws, by)


def episode_f1(recordings: Sequence[Joined], by: Steadiness | None) -> float:
    """Of all classes but neutral."""
    hits = total = 0
    for each in recordings:
        course, neutral = course_of(each, by), each.truth[0][0]
        found = [(course.states[part.start], part.start, part.stop) for part in course.stretches()]
        found, truth = ([one for one in side if one[0] >= 0 and one[0] != neutral] for side in (found, each.truth))
        hits += sum(any(_hits(one, true) for one in found) for true in truth)
        total += len(found) + len(truth)
    return 2 * hits / total


def smiles_kept(recordings: Sequence[Joined], classes: Sequence[str], by: Steadiness | None) -> float:
    """The middle second of each happy clip, between two plays of the neutral clip before it."""
    kept, happiness = [], classes.index("happiness")
    for each in recordings:
        for (_, start, _), (label, first, end) in zip(each.truth[::2], each.truth[1::2], strict=True):
            if label == happiness:
                frames = np.r_[start:first, (first + end - FPS) // 2 + np.arange(FPS), start:first]
                states = course_of(each._replace(scores=each.scores[frames], yaws=each.yaws[frames]), by).states
                kept.append(happiness in states[first - start :][:FPS])
    return float(np.mean(kept))


def _hits(found: Episode, true: Episode) -> bool:
    starts, ends = sorted([found[1], true[1]]), sorted([found[2], true[2]])
    return found[0] == true[0] and ends[0] - starts[1] >= OVERLAP * (ends[1] - starts[0])


def _one_smile(recognizer: Recognizer, takes: Sequence[Take]) -> str:
    calm, smile = ([take.track for take in takes if take.label == label] for label in ("neutral", "happiness"))
    film = Sightings(*map(np.concatenate, zip(*calm * 2, smile[0], *calm * 2, strict=True)))
    frames = (Sightings(*(part[[n]] for part in film))._replace(ids=np.array([0])) for n in range(len(film.ids)))
    (track,) = score_tracks(((n / FPS, seen, None) for n, seen in enumerate(frames)), recognizer.scorer)
    return recognizer.classes[track.scores().argmax()]


def _speech(recognizer: Recognizer, paths: Sequence[Path]) -> Iterator[str]:
    labels = [[face.label for face in recognizer.predict_video(path)] for path in paths]
    yield ", ".join(str(1 + sum(map(str.__ne__, each, each[1:], strict=False))) for each in labels) + ", in every frame"
    study = recognizer.analyze(paths)
    counts = ", ".join(str(sum(study.episodes.source == str(path))) for path in paths)
    yield f"{counts}; {study.people.share_unsure.mean():.0%} of the time is unsure"


if __name__ == "__main__":
    print_table(rows, __doc__, "each frame's own label", "steady")
