"""What the benchmarks share: a clock, a fresh process, and a row of the table."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import fer_tf

COLUMNS = ["work", "ours, ms", "beside", "its ms", "result", "quality"]


def show(benchmark: str, data: Path, columns_above: list[str]) -> list[str]:
    """Print each row as it comes, under a new header unless the one above fits. Gives the columns."""
    fer_tf.tune_process()  # As the commands do. Processes that it starts inherit the variables.
    module = import_module(f"benchmarks.{benchmark}")
    columns = getattr(module, "COLUMNS", COLUMNS)
    header = [] if columns == columns_above else [columns, ["---"] * len(columns)]
    print(end="\n" if header else "")
    for row in chain(header, module.rows(data)):
        print(f"| {' | '.join(row)} |", flush=True)
    return columns


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median, after a first call that pays for tracing and compiling."""
    work()
    return statistics.median(timed(work)[0] for _ in range(repeats))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def process(**environment: str) -> Iterator[Callable[..., Any]]:
    """Yield a function that calls another, with its arguments, in one fresh process."""
    spawn = multiprocessing.get_context("spawn")
    with patch.dict(os.environ, environment), ProcessPoolExecutor(1, spawn) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def peer_process() -> AbstractContextManager[Callable[..., Any]]:
    """Without oneDNN, under which the mtcnn package's eager calls are far slower."""
    return process(TF_ENABLE_ONEDNN_OPTS="0")


def isolated(function: Callable, *arguments: object, **environment: str) -> Any:
    with process(**environment) as call:
        return call(function, *arguments)


def fresh_python(*words: object, cwd: Path | None = None, **environment: str) -> str:
    """What a new interpreter prints, without the variables that `tune_process` has set here."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")} | environment
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True, text=True).stdout


def in_turns(*clocks: Callable[[], float], rounds: int = 3) -> list[float]:
    """Each one's median seconds. They take turns, so that a change in the machine's pace meets them all."""
    return np.median([[clock() for clock in clocks] for _ in range(rounds)], 0).tolist()


def stopwatch(work: Callable, *arguments: object) -> float:
    return timed(lambda: work(*arguments))[0]


def require(equal: bool, quality: str) -> None:
    """A ratio means nothing if the work was worse."""
    if not equal:
        raise RuntimeError(f"The quality is not equal: {quality}.")


def faster(work: str, beside: str, ours_s: float, theirs_s: float, quality: str) -> list[str]:
    return [work, ms(ours_s), beside, ms(theirs_s), f"{theirs_s / ours_s:.1f} times as fast", quality]


def as_long(work: str, beside: str, ours_s: float, theirs_s: float, quality: str) -> list[str]:
    return [work, ms(ours_s), beside, ms(theirs_s), f"{ours_s / theirs_s:.2f} times as long", quality]


def ms(duration_s: float) -> str:
    return f"{1000 * duration_s:,.{0 if duration_s > 0.1 else 1}f}"


def photos(data: Path) -> list[Path]:
    return sorted((data / "photos").iterdir())


def clips(data: Path) -> dict[str, list[Path]]:
    return {"360p": sorted(data.glob("cremad/*.flv")), "720p": sorted(data.glob("video/*.mp4"))}


def overlap(first: Any, second: Any) -> float:
    """Intersection over union of two boxes given as x, y, width, height."""
    a, b = np.array(first, float), np.array(second, float)
    common = np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return common / (a[2:].prod() + b[2:].prod() - common)
