"""The figures in the card of the `default` model, for any models that score photos.

DATA holds fer2013/, ravdess/, london/, fairface/ and cremad/.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import fer_tf

REPORTED_ACTORS = range(11, 21)  # Settings are chosen on the others.
UNSURE, TURNED_DEGREES = 0.7, 45
Figures = Iterator[tuple[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.card", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("models", nargs="*", default=["default", "default-0.1"], metavar="MODEL")
    args = parser.parse_args()
    fer_tf.tune_process()
    for part in (_ferplus, _ravdess, _london, _hard_kinds, _turned_away, _speech):
        columns = [dict(part(model, args.data.resolve())) for model in args.models]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        for row in (["", *args.models], ["---"] * (1 + len(columns)), *rows):
            print(f"| {' | '.join(row)} |")
        print(flush=True)


def _ferplus(model: str, data: Path) -> Figures:
    from fer_tf.inference.storage import Stored

    stored = Stored.load(model)
    with tempfile.TemporaryDirectory() as folder:  # Without its sources it is tested on the whole set, as others are.
        stored._replace(record=replace(stored.record, sources=[])).save(Path(folder))
        metrics = _evaluate(folder, "ferplus", data / "fer2013")
    yield from _overall("FER+ PublicTest", metrics)
    yield "accuracy of the classifier for clips", _accuracy(metrics["variants"].get("clip", metrics))
    unseen = _evaluate(model, "ferplus", data / "fer2013")
    yield "without the near-copies that it knows from training", f"{_accuracy(unseen)} on {unseen['n']:,}"


def _ravdess(model: str, data: Path) -> Figures:
    from fer_tf.datasets import open_dataset

    samples = [
        each for each in open_dataset("ravdess", data / "ravdess").samples if int(each.subject) in REPORTED_ACTORS
    ]
    rows = [{"path": each.media, "label": each.label, "subject": each.subject, **each.groups} for each in samples]
    metrics = _evaluate_rows(model, rows)
    yield from _overall("RAVDESS, actors 11 to 20", metrics)
    yield from ((sex, _accuracy(figures)) for sex, figures in metrics["per_sex"].items())
    yield "each clip by the frames' own scores", _accuracy(metrics["variants"].get("photo", metrics))


def _london(model: str, data: Path) -> Figures:
    with (data / "london" / "people.csv").open() as sheet:
        people = list(csv.DictReader(sheet))
    for kind, label in {"neutral": "neutral", "smiling": "happiness"}.items():
        rows = [{"path": data / "london" / kind / f"{each['subject']}.jpg", "label": label, **each} for each in people]
        metrics = _evaluate_rows(model, rows)
        yield f"London, {kind}: all {metrics['n']}", _accuracy(metrics)
        for column, groups in metrics["per_group"].items():
            for name, figures in groups.items():
                yield f"{kind}, {column} {name}: {figures['n']}{', small' * figures['small']}", _accuracy(figures)


def _hard_kinds(model: str, data: Path) -> Figures:
    from benchmarks.faces import hard_kinds

    recognizer, same, unsure = fer_tf.load(model), defaultdict(list), defaultdict(list)
    for path in sorted(data.glob("london/*/*.jpg")):
        answers = {kind: recognizer.predict(picture)[:1] for kind, (picture, _) in hard_kinds(Image.open(path)).items()}
        for kind, faces in answers.items():
            same[kind, path.parent.name].append(any(face.label == answers["as taken"][0].label for face in faces))
            unsure[kind].append(all(face.confidence < UNSURE for face in faces))
    for kind in list(unsure)[1:-1]:
        smiles, both = same[kind, "smiling"], same[kind, "smiling"] + same[kind, "neutral"]
        yield f"{kind}: the clean photo's answer, of all and of smiles", f"{np.mean(both):.0%}, {np.mean(smiles):.0%}"
    yield from (
        (f"{kind}: a confidence under {UNSURE}", f"{np.mean(unsure[kind]):.0%}") for kind in ("masked", "as taken")
    )


def _turned_away(model: str, data: Path) -> Figures:
    answers = fer_tf.load(model).predict_photos(sorted(data.glob("fairface/**/*.jpg")))
    turned, unsure = np.transpose(
        [(abs(faces[0].yaw) > TURNED_DEGREES, faces[0].confidence < UNSURE) for faces in answers if faces]
    )
    for name, among in {f"turned by more than {TURNED_DEGREES} degrees": turned, "the others": ~turned}.items():
        yield f"FairFace, {name} ({among.sum()}): a confidence under {UNSURE}", f"{unsure[among].mean():.0%}"


def _speech(model: str, data: Path) -> Figures:
    from fer_tf.datasets import open_dataset

    recognizer, samples = fer_tf.load(model), open_dataset("cremad", data / "cremad").samples
    truth, answers = np.transpose(
        [(each.label, face.label) for each in samples for face in recognizer.predict_video(each.media)]
    )
    yield f"CREMA-D, {len(truth)} frames: surprise, which no clip shows", f"{np.mean(answers == 'surprise'):.1%}"
    yield "neutral", f"{np.mean(answers == 'neutral'):.1%}"
    yield "the clip's label", f"{np.mean(answers == truth):.1%}"
    right = sum(next(recognizer.predict_video(each.media, per="clip")).label == each.label for each in samples)
    yield f"clips that are right, of {len(samples)}", str(right)


def _evaluate(model: str, dataset: str | Path, data_dir: Path | None = None) -> dict:
    from fer_tf import experiment

    with tempfile.TemporaryDirectory() as folder:
        return experiment.evaluate(model, dataset, data_dir, folder).metrics


def _evaluate_rows(model: str, rows: Sequence[dict]) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(rows).to_csv(sheet := Path(folder, "labels.csv"), index=False)
        return _evaluate(model, sheet)


def _overall(name: str, metrics: dict) -> Figures:
    yield f"{name}: accuracy on {metrics['n']:,}", _accuracy(metrics)
    yield "UAR", f"{100 * metrics['uar']:.1f}"
    yield "expected calibration error", f"{metrics['calibration_error']:.3f}"
    for label, figures in metrics["per_class"].items():
        if figures["n"]:
            yield f"recall, {label} ({figures['n']:,})", f"{100 * figures['recall']:.0f}"


def _accuracy(figures: dict) -> str:
    interval = figures["intervals"]["accuracy"]
    return f"{100 * figures['accuracy']:.1f}" + (
        " ({:.1f} to {:.1f})".format(*np.multiply(interval, 100)) if interval else ""
    )


if __name__ == "__main__":
    main()
