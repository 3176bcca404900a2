"""How well `analyze` tells people apart, in calls composed of RAVDESS clips, with swaps, cuts and returns.

Settings are chosen on actors 1 to 10 and reported on 11 to 20. DATA holds ravdess/.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product, starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

import fer_tf

fer_tf.tune_process()

from benchmarks.tracked import FPS, REPORTING, TUNING, clips_of, print_table, stored_as  # noqa: E402
from fer_tf.analysis.footage import Footage, joined  # noqa: E402
from fer_tf.analysis.observing import observe  # noqa: E402
from fer_tf.analysis.people import CHOSEN, Likeness, people_of  # noqa: E402
from fer_tf.inference.recognizer import Recognizer  # noqa: E402
from fer_tf.media import read_video, write_video  # noqa: E402

CALLS, SEATINGS, FRAMES_A_SEATING = 32, 6, 4 * FPS
TILE_WIDTH, TILE_HEIGHT, SIDE = 300, 256, 224
GRID = (0.25, 0.3), (0.65, 0.75, 0.85), (0.1, 0.15, 0.2)  # Of a Likeness's fields.


class Call(NamedTuple):
    footage: Footage
    truths: np.ndarray  # Each face's person.
    people: int
    faces: int  # That it shows, found or not.


def rows(recognizer: Recognizer, data: Path) -> Iterator[tuple]:
    tuning, reporting = ([call(recognizer, data, actors, n) for n in range(CALLS)] for actors in (TUNING, REPORTING))
    alone = list(map(one_after_another, tuning))

    def merit(by: Likeness) -> float:
        """To join two people is the worse mistake."""
        return (grouping(tuning, by) + grouping(alone, by)) @ [1, 1, -3]

    yield (
        "actors 1 to 10",
        "the best settings, and the package's",
        max(starmap(Likeness, product(*GRID)), key=merit),
        CHOSEN,
    )
    kinds = {
        "actors 1 to 10": tuning,
        "actors 11 to 20": reporting,
        "actors 11 to 20, one after another": list(map(one_after_another, reporting)),
    }
    measures = ("the right number of people", "faces with the right person", "calls with too few people")
    for name, calls in kinds.items():
        for row in zip(measures, grouping(calls, None), grouping(calls, CHOSEN), strict=True):
            yield f"{CALLS} calls, {name}", *row
    found = sum(len(each.truths) for each in reporting) / sum(each.faces for each in reporting)
    yield "actors 11 to 20", "faces that are found", found, found


def one_after_another(call: Call) -> Call:
    """The same tracks, as if no two faces were ever seen together. Then appearance alone must tell them apart."""
    places = np.arange(len(call.truths))
    frames = np.lexsort((places, call.truths)).argsort()
    return call._replace(footage=call.footage._replace(frames=frames, times=places / FPS))


def grouping(calls: Sequence[Call], by: Likeness | None) -> np.ndarray:
    """A found person stands for one true person at most. Without settings, each track is a person."""
    surplus, right = [], 0
    for footage, truths, people, _ in calls:
        found = people_of(footage, by)[footage.tracks] if by else footage.tracks
        table = np.zeros((found.max() + 1, people + 1))  # The last is for what is no face.
        np.add.at(table, (found, truths), 1)
        right += table[linear_sum_assignment(table[:, :people], maximize=True)].sum()
        surplus.append(len(table) - people)
    faces = sum(len(each.truths) for each in calls)
    return np.array([np.mean(np.equal(surplus, 0)), right / faces, np.mean(np.less(surplus, 0))])


def call(recognizer: Recognizer, data: Path, actors: range, number: int) -> Call:
    random, people = np.random.default_rng([actors.start, number]), 2 + number % 8
    cast, seatings = random.choice(actors, people, replace=False), _seatings(people, random)

    def observed() -> dict[str, np.ndarray]:
        with TemporaryDirectory() as folder:
            write_video(path := Path(folder, "call.mp4"), screens(data, cast, seatings, random), FPS)
            parts = list(observe(enumerate(read_video(path)), recognizer.scorer, FPS))
        return joined(parts, len(recognizer.classes), FPS)._asdict()

    footage = Footage(**stored_as(("call", actors, number), observed))
    turns = seatings[footage.numbers[footage.frames] // FRAMES_A_SEATING]
    columns, lines = ((footage.boxes[:, :2] + footage.boxes[:, 2:] / 2) // [TILE_WIDTH, TILE_HEIGHT]).astype(int).T
    truths = np.where((turns >= 0).sum((1, 2)) == 1, turns.max((1, 2)), turns[np.arange(len(turns)), lines, columns])
    return Call(footage, truths, people, (seatings >= 0).sum() * FRAMES_A_SEATING)


def screens(data: Path, cast: Sequence[int], seatings: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Each actor plays clips of any expression. `seatings` is [turns, lines, columns], with -1 for an empty tile."""
    films, seatings = [], seatings.repeat(FRAMES_A_SEATING, 0)
    for actor in cast:
        frames = (frame.rgb() for clip in random.permutation(clips_of(data, actor)) for frame in read_video(clip))
        films.append(list(islice(frames, len(seatings))))
    for seating, *faces in zip(seatings, *films, strict=True):
        screen = np.full((*np.multiply(seating.shape, [TILE_HEIGHT, TILE_WIDTH]), 3), 32, np.uint8)
        if (seating >= 0).sum() == 1:  # A cut to the speaker, who is shown larger.
            side, left = len(screen), (screen.shape[1] - len(screen)) // 2
            screen[:, left : left + side] = Image.fromarray(faces[seating.max()]).resize((side, side))
        else:
            for line, column in np.argwhere(seating >= 0):
                top, left = (
                    line * TILE_HEIGHT + (TILE_HEIGHT - SIDE) // 2,
                    column * TILE_WIDTH + (TILE_WIDTH - SIDE) // 2,
                )
                screen[top : top + SIDE, left : left + SIDE] = faces[seating[line, column]]
        yield screen


def _seatings(people: int, random: np.random.Generator) -> np.ndarray:
    """Each turn, two tiles swap or all are dealt anew; then some people are away, or all but one."""
    side = 2 if people <= 4 else 3
    seats, turns = np.array([*range(people), *[-1] * (side**2 - people)]), []
    for _ in range(SEATINGS):
        moved = random.choice(len(seats), 2 if random.random() < 0.6 else len(seats), replace=False)
        seats[moved] = seats[np.roll(moved, 1)]
        present = random.choice([1, max(people - 2, 1), people - 1, people], p=[0.15, 0.2, 0.35, 0.3])
        turns.append(np.where(np.isin(seats, random.permutation(people)[:present]), seats, -1).reshape(side, side))
    return np.array(turns) if set(range(people)) <= set(np.ravel(turns)) else _seatings(people, random)


if __name__ == "__main__":
    print_table(rows, __doc__, "each track a person", "analyze")
