"""Keep every core busy. TensorFlow, FFmpeg and Pillow work without Python's lock, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """As `map`, with a thread a core. It keeps only a little ahead, and closing it drops what has not begun."""
    cores = min(os.cpu_count() or 1, 16)
    threads, due = ThreadPoolExecutor(cores), deque[Future[Result]]()
    try:
        for item in items:
            due.append(threads.submit(work, item))
            if len(due) > 4 * cores:
                yield due.popleft().result()
        yield from (future.result() for future in due)
    finally:
        threads.shutdown(cancel_futures=True)
