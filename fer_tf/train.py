"""Train a model, test it on people it has not seen, and export it. The same command again resumes."""

import argparse
from collections.abc import Sequence

from fer_tf.cli.command import run_command
from fer_tf.cli.options import add_plan_options, add_reference_option, plan_from


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf train", description=__doc__)
    add_plan_options(parser)
    add_reference_option(parser)
    parser.add_argument("--epochs", type=int, metavar="N", help="default: the preset's")
    parser.add_argument("--seed", type=int, metavar="N", help="for weights and sampling; the folds stay the same")
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: runs/DATASET-METHOD)")
    run_command(parser, _train, argv)


def _train(args: argparse.Namespace) -> None:
    from fer_tf import experiment
    from fer_tf.reporting.report import against_start, headline

    schedule = None if args.epochs is None else {"epochs": args.epochs}
    plan = plan_from(args, reference=args.reference, seed=args.seed, train=schedule)
    result = experiment.train(plan, args.out)
    if not result.metrics:  # Another worker is the chief.
        return
    print(headline(result.metrics), *against_start(result.metrics), *result.metrics["notes"], sep="\n")
    print(f"Report:     {result.folder / 'report.html'}")
    if result.export:
        print(f"Model:      {result.folder}\nSavedModel: {result.export}")
    else:
        print(f"Use it with --{plan.config.product} {result.folder}")


if __name__ == "__main__":
    main()
