"""Score a trained model on a data set, leaving out the samples and subjects that it was trained on."""

import argparse
from collections.abc import Sequence

from fer_tf.cli.command import run_command
from fer_tf.cli.options import add_data_options, add_reference_option


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf evaluate", description=__doc__)
    parser.add_argument("--model", required=True, help="a run folder, or the name of a model in the package")
    add_data_options(parser, required=True)
    add_reference_option(parser)
    parser.add_argument("--out", metavar="DIR", help="for the results (default: runs/MODEL-on-DATASET)")
    run_command(parser, _evaluate, argv)


def _evaluate(args: argparse.Namespace) -> None:
    from fer_tf import experiment
    from fer_tf.reporting.report import breakdown, headline

    options = {"columns": args.columns or "", "cropped": args.cropped, "reference": args.reference or "none"}
    result = experiment.evaluate(args.model, args.dataset, args.data_dir, args.out, **options)
    print(headline(result.metrics), *breakdown(result.metrics), sep="\n")
    print(f"Report: {result.folder / 'report.html'}")


if __name__ == "__main__":
    main()
