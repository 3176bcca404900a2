"""Preprocess a data set into the cache, and draw a contact sheet of the result. Training does this by itself."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fer_tf.cli.command import run_command
from fer_tf.cli.options import add_plan_options, plan_from


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf prepare", description=__doc__)
    add_plan_options(parser)
    parser.add_argument("--out", type=Path, default="runs", metavar="DIR", help="for the contact sheet (default: runs)")
    run_command(parser, _prepare, argv)


def _prepare(args: argparse.Namespace) -> None:
    from fer_tf import experiment
    from fer_tf.pipelines.items import failures

    plan = plan_from(args)
    sheet = args.out / f"{plan.dataset.name}-{plan.config.method}-{plan.config.preset}-contact-sheet.png"
    items = experiment.prepare(plan, sheet)
    for source, reason in failures(items):
        print(f"{source}: {reason}")
    print(", ".join(f"{count:,} {status}" for status, count in Counter(item.status for item in items).items()))
    print(f"Contact sheet: {sheet}")


if __name__ == "__main__":
    main()
