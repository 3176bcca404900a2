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
    run_command(parser, _export, argv)


def _export(args: argparse.Namespace) -> None:
    from fer_tf.inference.model import TrainedModel
    from fer_tf.serving.export import default_name, export_model

    model = TrainedModel.load(args.model)
    print(export_model(model, args.name or default_name(model, args.model, args.out), args.out))


if __name__ == "__main__":
    main()
