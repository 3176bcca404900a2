"""The options that name data, settings and models."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import fer_tf
from fer_tf.config import merge, parse_assignment
from fer_tf.config.settings import Preset, Protocol, ReferenceKind
from fer_tf.errors import UserError
from fer_tf.methods import METHODS

if TYPE_CHECKING:
    from fer_tf.experiment import Plan
    from fer_tf.inference.recognizer import Recognizer

DATASETS = "afew5 afew6 baum1a baum1s samm multipie ravdess cremad fer2013 ferplus demo"


def add_data_options(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--dataset", required=required, metavar="NAME|FOLDER|SHEET", help=f"your own data, or one of: {DATASETS}"
    )
    parser.add_argument("--data-dir", metavar="DIR", help="where it lies (default: $FER_TF_DATA/NAME, else data/NAME)")
    parser.add_argument("--columns", metavar="ROLE=TITLE,...", help="of a sheet, such as path=image,label=choice")
    parser.add_argument(
        "--cropped",
        action=argparse.BooleanOptionalAction,
        help="the pictures are faces already (default: judged from your photos)",
    )


def add_reference_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference",
        type=str.lower,
        choices=get_args(ReferenceKind),
        help="also score each sample against a neutral recording, or other recordings, of its subject (default: none)",
    )


def add_plan_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--download", action="store_true", help="fetch RAVDESS from its publisher first")
    parser.add_argument("--actors", type=int, nargs="+", metavar="N", help="with --download: only these actors")
    parser.add_argument(
        "--method", type=str.lower, choices=METHODS, help="default: two-stream for clips, static for photos"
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


def plan_from(args: argparse.Namespace, **more: object) -> Plan:
    from fer_tf.datasets import data_folder, ravdess
    from fer_tf.datasets.download import download_ravdess
    from fer_tf.experiment.plan import plan, requested

    names = ("data_dir", "columns", "cropped", "method", "preset", "protocol", "init_from", "generator")
    flags = {name: getattr(args, name) for name in names} | more
    flags = {name: value for name, value in flags.items() if value is not None}
    settings = merge({"dataset": args.dataset}, flags, *map(parse_assignment, args.set))
    asked, _ = requested(args.pipeline, settings)
    if args.actors and not args.download:
        raise UserError("--actors chooses what --download fetches; give both or neither.")
    if args.download:
        if asked["dataset"] != "ravdess":
            raise UserError("Only ravdess can be downloaded. Leave out --download to see where to get this set.")
        if os.environ.get("TF_CONFIG"):
            raise UserError("Each worker would download the same files. Run `prepare --download` without TF_CONFIG.")
        download_ravdess(data_folder("ravdess", asked.get("data_dir")), args.actors or ravdess.ACTORS)
    return plan(pipeline=args.pipeline, **settings)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--model", default="default", help="a run folder, or a model in the package: default or ravdess")
    where.add_argument("--server", metavar="URL", help="TF Serving, such as http://127.0.0.1:8501/v1/models/NAME")


def recognizer_of(args: argparse.Namespace) -> Recognizer:
    return fer_tf.connect(args.server) if args.server else fer_tf.load(args.model)
