"""Write a trained model as a SavedModel with its preprocessing inside, as the next version of NAME."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from fer_tf.cli.command import run_command


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf export", description=__doc__)
    parser.add_argument("model", help="a run folder, or the name of a model in the package")
    parser.add_argument("--name", help="the name to serve it under (default: the run folder's)")
    parser.add_argument("--out", type=Path, default="saved_models", metavar="DIR", help="default: saved_models")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("savedmodel", "litert"),
        default="savedmodel",
        help="litert: the network on aligned faces alone, as NAME.tflite, for phones and boards",
    )
    run_command(parser, _export, argv)


def _export(args: argparse.Namespace) -> None:
    from fer_tf.inference.model import TrainedModel
    from fer_tf.serving.export import default_name, export_model
    from fer_tf.serving.litert import export_litert

    model, export = TrainedModel.load(args.model), export_litert if args.format == "litert" else export_model
    print(export(model, args.name or default_name(model, args.model, args.out), args.out))


if __name__ == "__main__":
    main()
