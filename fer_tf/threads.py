"""Keep every core busy. TensorFlow, FFmpeg and Pillow work without Python's lock, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_END: Any = object()


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int = 16
) -> Generator[Result]:
    """As `map`, with a thread a core. It keeps only a little ahead, and closing it drops what has not begun."""
    cores = min(os.cpu_count() or 1, most)
    threads, due = ThreadPoolExecutor(cores), deque[Future[Result]]()
    try:
        for item in items:
            due.append(threads.submit(work, item))
            if len(due) > 8 * cores:
                yield due.popleft().result()
        yield from (future.result() for future in due)
    finally:
        threads.shutdown(cancel_futures=True)


def read_ahead[Item](items: Iterable[Item], depth: int) -> Iterator[Item]:
    """The same items, and any error in its place among them, made by another thread up to `depth` in advance."""
    source, thread = iter(items), ThreadPoolExecutor(1)
    try:
        due = deque(thread.submit(next, source, _END) for _ in range(depth))
        while (item := due.popleft().result()) is not _END:
            due.append(thread.submit(next, source, _END))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)
