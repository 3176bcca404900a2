"""Put runs side by side, with each one's difference from the first. They must share their test samples."""

import argparse
from collections.abc import Sequence

from fer_tf.cli.command import run_command


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf compare", description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a folder that `train` or `evaluate` has written")
    parser.add_argument("--format", type=str.lower, choices=("text", "csv", "markdown"), default="text")
    run_command(parser, _compare, argv, tensorflow=False)


def _compare(args: argparse.Namespace) -> None:
    from fer_tf.reporting.comparison import compare

    print(getattr(compare(*args.runs), f"to_{args.format}")())


if __name__ == "__main__":
    main()
