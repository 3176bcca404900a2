"""Name the expression of every face in photos, videos, folders or a camera."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from fer_tf.cli.command import SOME_UNREADABLE, run_command
from fer_tf.cli.options import add_model_options, recognizer_of
from fer_tf.errors import UserError


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("fer-tf predict", description=__doc__)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a photo, a video, a folder of them, or camera:0")
    add_model_options(parser)
    parser.add_argument("--per", choices=("frame", "clip"), default="frame", help="a row a face and frame, or a track")
    parser.add_argument("--fps", type=float, metavar="N", help="each input is a folder of frames at this rate")
    parser.add_argument("--cropped", action="store_true", help="each picture is already a face")
    parser.add_argument("--reference", metavar="FILE", help="a photo or video of one person at rest, to judge them by")
    parser.add_argument("--output", type=Path, metavar="FILE.csv|.jsonl", help="default: a table, or CSV in a pipe")
    parser.add_argument("--annotate", type=Path, metavar="DIR", help="draw the answers, and a timeline for a video")
    run_command(parser, _predict, argv)


def _predict(args: argparse.Namespace) -> None:
    from fer_tf.cli.job import Job
    from fer_tf.inference.inputs import find_inputs
    from fer_tf.reporting.annotation import Annotator
    from fer_tf.reporting.output import check_output, open_rows

    output = args.output and args.output.expanduser()
    if output:
        check_output(output)
    inputs = find_inputs(args.inputs, args.fps)
    if args.per == "clip" and any(each.is_camera for each in inputs):
        raise UserError("A camera has no end, so it cannot be scored --per clip.")
    if args.reference and not Path(args.reference).expanduser().exists():
        raise UserError(f"The reference {args.reference} does not exist. Give a photo or video of the person at rest.")
    recognizer = recognizer_of(args)
    reference = recognizer.reference(args.reference, cropped=args.cropped) if args.reference else None
    annotator = Annotator(args.annotate.expanduser()) if args.annotate else None
    progress = sys.stderr.isatty() and not (output is None and sys.stdout.isatty())  # Else the rows show it.
    job = Job(recognizer, args.per == "clip", args.cropped, annotator, progress, reference)
    with open_rows(output, recognizer.classes, bool(reference)) as write, closing(job.rows(inputs)) as rows:
        source, applied = None, False
        try:
            for row in rows:
                write(row)
                source, applied = row["source"], applied or bool(row.get("referenced"))
        except KeyboardInterrupt:
            if not (inputs[-1].is_camera and source == inputs[-1].source):  # That is how a camera ends.
                raise
    if reference and not applied:
        print(
            "No face looked like the reference, so none was corrected. Give one taken in the same light.",
            file=sys.stderr,
        )
    if job.unreadable:
        count = f"{len(job.unreadable):,} of {len(inputs):,}"
        print(f"Finished, but {count} inputs were unreadable, wholly or in part. Their rows say why.", file=sys.stderr)
        sys.exit(SOME_UNREADABLE)


if __name__ == "__main__":
    main()
