"""A fork copies TensorFlow's state but not its threads, so the child would wait for them for ever."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from tensorflow.python.eager import context

from fer_tf.errors import UserError

THREADS = Path("/proc/self/task")  # Linux alone has it, and only there does multiprocessing fork by default.


def refuse_forked_tensorflow() -> None:
    if _has_lost_its_threads(os.getpid()):
        raise UserError(
            "TensorFlow cannot run in a process that was forked after its parent had used it. Start workers with "
            'multiprocessing.get_context("spawn"), and load the model in each.'
        )


@cache
def _has_lost_its_threads(process: int) -> bool:
    """Asked once a process. A fork hook would miss a parent that never imported this module."""
    started = context.context_safe()
    if not (started and started._initialized and THREADS.exists()):
        return False
    for thread in THREADS.iterdir():
        with suppress(OSError):  # It has just ended.
            if (thread / "comm").read_bytes().startswith(b"tf_"):
                return False
    return True
