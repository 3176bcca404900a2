"""From a new process to the first prediction, beside importing TensorFlow alone."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import fresh_python, in_turns, ms, stopwatch

PROGRAM = "import sys, fer_tf; {}print(fer_tf.load().predict(sys.argv[1])[0].label)"


def rows(data: Path) -> Iterator[list[str]]:
    photo = data / "photos" / "single_glasses_hat.jpg"
    starts = {
        "Python": partial(fresh_python, "-c", PROGRAM.format(""), photo),
        "Python, after `tune_process`": partial(fresh_python, "-c", PROGRAM.format("fer_tf.tune_process(); "), photo),
        "the command": partial(fresh_python, "-m", "fer_tf", "predict", photo),
        "Python, with an empty cache": partial(_without_cache, "-c", PROGRAM.format(""), photo),
    }
    importing = partial(fresh_python, "-c", "import tensorflow")
    theirs_s, *ours = in_turns(*(partial(stopwatch, start) for start in (importing, *starts.values())), rounds=5)
    for work, ours_s in zip(starts, ours, strict=True):
        result = f"{ours_s - theirs_s:.1f} s longer"
        yield [f"cold start, {work}", ms(ours_s), "`import tensorflow`", ms(theirs_s), result, ""]


def _without_cache(*words: object) -> None:
    with tempfile.TemporaryDirectory() as cache:
        fresh_python(*words, FER_TF_CACHE=cache)
