"""How close generated images come to the true ones of test subjects, and which fusion weights were found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure

from fer_tf.methods.four_channel.cyclegan import build_generator
from fer_tf.methods.four_channel.fusion import GRID, PAPER_WEIGHTS
from fer_tf.methods.four_channel.interclass import pair_up
from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.methods.protocol import Evidence, Section
from fer_tf.nn.scoring import infer
from fer_tf.nn.weights import Weights, assign_weights
from fer_tf.pipelines.items import spread, usable
from fer_tf.plotting.pictures import Picture, Table, flow_picture, gallery
from fer_tf.training.split import FoldData


def judge_generator(weights: Weights, split: FoldData, config: FourChannelConfig) -> Evidence:
    """Errors on the test subjects, beside those of the mean training image."""
    side = split.training
    if not (training := pair_up(side.train, side.neutrals, config)).items:
        return Evidence()
    templates, counts = training.templates(side.classes)
    arrays = {"templates": templates[counts > 0], "template_titles": np.array(side.classes)[counts > 0]}
    if not (testing := pair_up(usable(split.test), split.test_neutrals, config)).items:
        return Evidence(arrays=arrays)
    generator, mean_image = build_generator(config), np.average(templates, 0, counts)
    assign_weights(generator, weights)
    generate = tf.function(lambda faces: infer(generator, faces), reduce_retracing=True)
    chosen = {testing.items.index(item): item for item in spread(testing.items)}
    errors, shown = [], {}
    for batch in testing.for_scoring().as_numpy_iterator():
        made = generate(batch["face"]).numpy()
        misses = np.stack([made - batch["interclass"], mean_image - batch["interclass"]], -1)
        errors.append(np.stack([np.abs(misses).mean((1, 2, 3)), (misses**2).mean((1, 2, 3))], 1))
        for owner in chosen.keys() & set(batch["owner"].tolist()):
            rows = np.flatnonzero(batch["owner"] == owner)
            parts = (
                part[rows[len(rows) // 2]] for part in (batch["neutral"], batch["face"], made, batch["interclass"])
            )
            shown[owner] = np.stack([np.broadcast_to(part, (*part.shape[:2], 3)) for part in parts])
    arrays["pairs"] = np.stack([shown[owner] for owner in chosen], 1)
    arrays["pair_titles"] = np.array([item.sample.label for item in chosen.values()])
    return Evidence({"generator": {"n": sum(map(len, errors)), "sums": np.concatenate(errors).sum(0).tolist()}}, arrays)


def section(folds: Mapping[str, Evidence], config: FourChannelConfig, examples: Sequence[Picture]) -> Section:
    tables, notes, metrics = [], [], dict[str, Any]()
    if found := {name: fold.facts["fusion"] for name, fold in folds.items() if "fusion" in fold.facts}:
        metrics["fusion_weights"] = found | {"the paper's": PAPER_WEIGHTS}
        header = ["fold", "CNN-1, face", "CNN-2, face, L2", "CNN-3, flow", "CNN-4, flow, L2"]
        caption = "Searched on each fold's validation samples."
        tables.append(Table("Fusion weights", caption, header, metrics["fusion_weights"]))
        if not all("fusion_scores" in fold.arrays for fold in folds.values()):
            notes.append("A fold without validation samples keeps the paper's fusion weights.")
    if judged := [fold.facts["generator"] for fold in folds.values() if "generator" in fold.facts]:
        count = sum(each["n"] for each in judged)
        absolute, squared = np.sum([each["sums"] for each in judged], 0) / count
        errors = dict(
            zip(("generated", "mean_training_image"), np.c_[absolute, np.sqrt(squared)].tolist(), strict=True)
        )
        metrics["interclass_error"] = {"n": count, "of": {k: {"mae": a, "rmse": b} for k, (a, b) in errors.items()}}
        rows = {name.replace("_", " "): np.round(pair, 2).tolist() for name, pair in errors.items()}
        caption, header = f"In levels of 255, over {count} faces of test subjects.", ["", "mean absolute", "RMS"]
        tables.append(Table("Distance from the true inter-class image", caption, header, rows))
    return Section([*_pictures(next(iter(folds.values())).arrays, config), *examples], tables, notes, metrics)


def _pictures(arrays: Mapping[str, np.ndarray], config: FourChannelConfig) -> Iterator[Picture]:
    def picture(image: np.ndarray) -> np.ndarray:
        if config.gan.image == "tvl1":
            return flow_picture(image[..., :2] - 127.5, longest=64)
        return np.minimum(3 * image, 255).astype(np.uint8)

    key = "Hue is direction, and white is no motion." if config.gan.image == "tvl1" else "Three times as bright."
    if "pairs" in arrays:
        neutral, face, made, true = arrays["pairs"]
        rows = {"neutral": neutral.astype(np.uint8), "face": face.astype(np.uint8)}
        rows |= {"generated": picture(made), "true": picture(true)}
        caption = f"Test subjects. The generator sees the face alone; the true image needs the neutral one too. {key}"
        yield Picture("Inter-class images", caption, gallery(rows, arrays["pair_titles"].tolist()))
    if "templates" in arrays:
        figure = gallery({"template": picture(arrays["templates"])}, arrays["template_titles"].tolist())
        yield Picture("Templates", f"Each class's mean over the training subjects. {key}", figure)
    if "fusion_scores" in arrays:
        figure = Figure((5.5, 3.5), layout="constrained")
        flow_shares, scores = GRID[:, 2:].sum(1), arrays["fusion_scores"]
        axes = figure.add_subplot(xlabel="weight of the two flow channels", ylabel="score")
        axes.scatter(flow_shares, scores, 12, alpha=0.4)
        axes.scatter(flow_shares[scores.argmax()], scores.max(), 150, "red", marker="*")
        axes.grid(alpha=0.3)
        caption = "The first fold's validation score for each choice of weights. The star is the one that was kept."
        yield Picture("Fusion search", caption, figure)
