"""What the commands share: their data options, quiet start-up, and one message for a user's mistake."""

import argparse
import gc
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, get_args

from fer_tf.config import merge, parse_assignment
from fer_tf.config.settings import Method, Preset, Protocol
from fer_tf.errors import UserError
from fer_tf.files import NO_ROOM

if TYPE_CHECKING:
    from fer_tf.experiment import Plan

DATASETS = "afew5 afew6 baum1a baum1s samm multipie ravdess cremad fer2013 ferplus demo"
_NO_ROOM = "|".join(map(os.strerror, NO_ROOM))


def run_command(
    parser: argparse.ArgumentParser, action: Callable[[argparse.Namespace], None], argv: Sequence[str] | None
) -> None:
    args = parser.parse_args(argv)
    logger = logging.getLogger("fer_tf")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    try:
        with _explained():
            action(args)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        sys.exit(130)


def add_data_options(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--dataset", required=required, metavar="NAME|FOLDER|SHEET", help=f"your own data, or one of: {DATASETS}"
    )
    parser.add_argument("--data-dir", metavar="DIR", help="where it lies (default: $FER_TF_DATA/NAME, else data/NAME)")


def add_plan_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--download", action="store_true", help="fetch RAVDESS from its publisher first")
    parser.add_argument("--actors", type=int, nargs="+", metavar="N", help="with --download: only these actors")
    parser.add_argument(
        "--method", type=str.lower, choices=get_args(Method), help="default: two-stream for clips, static for photos"
    )
    parser.add_argument(
        "--preset",
        type=str.lower,
        choices=get_args(Preset),
        help="default: paper for the papers' data sets, else compact",
    )
    parser.add_argument(
        "--protocol", type=str.lower, choices=get_args(Protocol), help="default: the data set's own, else holdout"
    )
    parser.add_argument(
        "--init-from",
        metavar="MODEL|none",
        help="start from a run, default, ravdess or timm/resnet18.tv_in1k (default: default on your own data)",
    )
    parser.add_argument("--generator", metavar="RUN", help="four-channel: use that run's generator")
    parser.add_argument(
        "--pipeline", type=Path, metavar="FILE.toml", help="settings from a file, such as a run's config.toml"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="any setting, such as train.batch_size=16"
    )


def plan_from(args: argparse.Namespace, **more: object) -> "Plan":
    from fer_tf.datasets import data_folder, ravdess
    from fer_tf.datasets.download import download_ravdess
    from fer_tf.experiment.plan import plan, requested

    names = ("data_dir", "method", "preset", "protocol", "init_from", "generator")
    flags = {name: getattr(args, name) for name in names} | more
    flags = {name: value for name, value in flags.items() if value is not None}
    settings = merge({"dataset": args.dataset}, flags, *map(parse_assignment, args.set))
    asked = requested(None, args.pipeline, settings)
    if args.actors and not args.download:
        raise UserError("--actors chooses what --download fetches; give both or neither.")
    if args.download:
        if asked["dataset"] != "ravdess":
            raise UserError("Only ravdess can be downloaded. Leave out --download to see where to get this set.")
        if os.environ.get("TF_CONFIG"):
            raise UserError("Each worker would download the same files. Run `prepare --download` without TF_CONFIG.")
        download_ravdess(data_folder("ravdess", asked.get("data_dir")), args.actors or ravdess.ACTORS)
    return plan(pipeline=args.pipeline, **settings)


@contextmanager
def _explained() -> Iterator[None]:
    """TensorFlow and the system have their own errors for faults that are the user's to put right."""
    errors = _import_tensorflow_quietly().errors
    try:
        yield
    except (errors.OpError, OSError) as error:
        # TensorFlow gives a failed write one of several types, and always the system's words.
        if said := re.search(rf"(/\S+); ({_NO_ROOM})|({_NO_ROOM})(?:: '(.*)')?", str(error)):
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
            import tensorflow

            tensorflow.config.list_physical_devices()
            gc.freeze()  # Its objects live as long as the command, and searching them for garbage takes a second.
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return tensorflow
