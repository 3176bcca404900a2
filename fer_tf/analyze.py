"""Find who showed what, and when, in recordings. It writes a report and three tables, and the same command resumes."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from fer_tf.analysis.settings import RATE, Settings, seconds
from fer_tf.cli.command import SOME_UNREADABLE, run_command
from fer_tf.cli.options import add_model_options, recognizer_of


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf analyze", description=__doc__)
    parser.add_argument("recordings", nargs="+", metavar="RECORDING", help="a video, or a folder of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="processes that share it share the work")
    add_model_options(parser)
    parser.add_argument("--rate", type=float, metavar="FPS", help=f"frames a second to look at (default: {RATE:g})")
    parser.add_argument("--from", dest="start", default="0", metavar="T", help="seconds, M:SS or H:MM:SS")
    parser.add_argument("--to", dest="stop", metavar="T", help="default: the end")
    parser.add_argument(
        "--reference",
        metavar="FILE|START-END|own",
        help="judge people against their face at rest: in a file, in a time range, or over their whole footage",
    )
    parser.add_argument("--annotate", action="store_true", help="also write each video with its labels and its sound")
    parser.add_argument("--fps", type=float, metavar="N", help="each recording is a folder of frames at this rate")
    run_command(parser, _analyze, argv)


def _analyze(args: argparse.Namespace) -> None:
    from fer_tf.analysis.folder import check_folder
    from fer_tf.analysis.run import analyze, find_recordings
    from fer_tf.reporting.rows import printable

    settings = Settings.of(
        args.rate, seconds(args.start), seconds(args.stop) if args.stop else math.inf, args.reference
    )
    recordings, out = find_recordings(args.recordings, args.fps), args.out.expanduser()
    check_folder(out)
    recognizer = recognizer_of(args)
    study = analyze(recognizer, recordings, settings, out, args.annotate)
    print(f"Recordings: {len(recordings):,}. People: {len(study.people):,}. Episodes: {len(study.episodes):,}.")
    print(f"The report is {printable(str(out / 'report.html'))}, beside frames.csv, episodes.csv and people.csv.")
    if settings.reference and (missed := (~study.people.referenced).sum()):
        print(f"People who are not in the reference, and so not corrected: {missed:,}.", file=sys.stderr)
    for source, reason in study.unreadable.items():
        print(f"Cannot read {printable(source)}: {reason}", file=sys.stderr)
    if study.unreadable:
        sys.exit(SOME_UNREADABLE)


if __name__ == "__main__":
    main()
