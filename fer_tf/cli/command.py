"""How a command runs: a tuned process, a quiet start, and one message for a user's mistake."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import ModuleType

from fer_tf.errors import UserError
from fer_tf.files import NO_ROOM
from fer_tf.process import tune_process

SOME_UNREADABLE = 3  # An exit status of its own, so that a script can tell a finished run from a failed one.
_NO_ROOM = "|".join(map(os.strerror, NO_ROOM))


def run_command(
    parser: argparse.ArgumentParser,
    action: Callable[[argparse.Namespace], None],
    argv: Sequence[str] | None,
    tensorflow: bool = True,
) -> None:
    args = parser.parse_args(argv)
    logger = logging.getLogger("fer_tf")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    try:
        with _explained() if tensorflow else nullcontext():
            action(args)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        sys.exit(130)


@contextmanager
def _explained() -> Iterator[None]:
    """TensorFlow and the system have their own errors for faults that are the user's to put right."""
    errors = _import_tensorflow_quietly().errors
    try:
        yield
    except (errors.OpError, OSError) as error:
        # TensorFlow gives a failed write one of several types, and always the system's words.
        if said := re.search(rf"(\S+); ({_NO_ROOM})|({_NO_ROOM})(?:: '(.*)')?", str(error)):
            place, cause = said[1] or said[4] or "a file", said[2] or said[3]
            raise UserError(f"Cannot write {place}: {cause}. Make room, and run the same command again.") from error
        if isinstance(error, errors.ResourceExhaustedError | errors.PermissionDeniedError | errors.NotFoundError):
            raise UserError(f"{error.message.splitlines()[0]}. Check free memory and permissions.") from error
        if isinstance(error, errors.DataLossError):
            raise UserError("A file in the cache was damaged while in use. The same command repairs it.") from error
        if isinstance(error, errors.UnavailableError | errors.AbortedError):
            raise UserError("A worker was lost. Start the same command on every worker to resume.") from error
        raise


@cache
def _import_tensorflow_quietly() -> ModuleType:
    """Some of its start-up lines come from C++ before any log level applies, so stderr is shut meanwhile."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            tune_process()
            import tensorflow

            tensorflow.config.list_physical_devices()
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return tensorflow
