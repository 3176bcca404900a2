"""How close generated images come to the true ones of test subjects, and which fusion weights were found."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure

from fer_tf.methods.four_channel.fusion import GRID, PAPER_WEIGHTS
from fer_tf.methods.four_channel.pairs import pair_apart, pair_up
from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.methods.protocol import Evidence, Section
from fer_tf.nn.scoring import infer
from fer_tf.pipelines.items import spread, usable
from fer_tf.plotting.pictures import Picture, Table, flow_picture, gallery
from fer_tf.training.split import FoldData


def judge_generator(network: keras.Model, split: FoldData, config: FourChannelConfig) -> Evidence:
    """On the test subjects: its errors beside the mean training image's, and the flow channels on either image.

    `network` is the whole one, or just the generator.
    """
    side, facts, arrays, mean_image = split.training, {}, {}, None
    if (training := pair_up(side.train, side.neutrals, config)).items:
        templates, counts = training.templates(side.classes)
        arrays = {"templates": templates[counts > 0], "template_titles": np.array(side.classes)[counts > 0]}
        mean_image = np.average(templates, 0, counts)
    if mean_image is None or not (testing := pair_apart(usable(split.test), split.test_neutrals, config)).items:
        return Evidence(arrays=arrays)
    generator = network if config.gan.only else network.get_layer("k")
    generate = tf.function(lambda faces: infer(generator, faces), reduce_retracing=True)
    chosen, read = {testing.items.index(item): item for item in spread(testing.items)}, _flow_reader(network, config)
    errors, shown, scores = [], {}, np.zeros((len(testing.items), 2, len(side.classes)))
    for batch in testing.for_scoring().as_numpy_iterator():
        made, true = generate(batch["face"]).numpy(), batch["interclass"]
        misses = np.stack([made - true, mean_image - true], -1)
        errors.append(np.stack([np.abs(misses).mean((1, 2, 3)), (misses**2).mean((1, 2, 3))], 1))
        if read:
            np.add.at(scores, batch["owner"], np.stack([read(made), read(true)], 1))
        for owner in chosen.keys() & set(batch["owner"].tolist()):
            rows = np.flatnonzero(batch["owner"] == owner)
            parts = (part[rows[len(rows) // 2]] for part in (batch["neutral"], batch["crop"], made, true))
            shown[owner] = np.stack([np.broadcast_to(part, (*part.shape[:2], 3)) for part in parts])
    arrays["pairs"] = np.stack([shown[owner] for owner in chosen], 1)
    arrays["pair_titles"] = np.array([item.sample.label for item in chosen.values()])
    facts["generator"] = {"n": sum(map(len, errors)), "sums": np.concatenate(errors).sum(0).tolist()}
    if read:
        truth = np.array([[side.classes.index(item.sample.label)] for item in testing.items])
        facts["ceiling"] = {"n": len(truth), "right": np.sum(scores.argmax(2) == truth, 0).tolist()}
    return Evidence(facts, arrays)


def _flow_reader(network: keras.Model, config: FourChannelConfig) -> Callable[[np.ndarray], np.ndarray] | None:
    """From inter-class images to the two flow channels' scores."""
    if config.gan.only:
        return None
    channels = keras.Model(network.output["generated"], [network.output[f"cnn{n}_probabilities"] for n in (3, 4)])
    return tf.function(lambda images: tf.add_n(infer(channels, images)), reduce_retracing=True)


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
    if ceilings := [fold.facts["ceiling"] for fold in folds.values() if "ceiling" in fold.facts]:
        count = sum(each["n"] for each in ceilings)
        generated, measured = (np.sum([each["right"] for each in ceilings], 0) / count).tolist()
        metrics["flow_accuracy"] = {"n": count, "generated": generated, "measured": measured}
        caption = f"On the {count} test samples with a neutral recording. The true image is the generator's ceiling."
        rows = {"generated": [round(100 * generated, 1)], "true": [round(100 * measured, 1)]}
        tables.append(Table("The flow channels on either image", caption, ["image", "accuracy, %"], rows))
    return Section([*_pictures(next(iter(folds.values())).arrays, config), *examples], tables, notes, metrics)


def _pictures(arrays: Mapping[str, np.ndarray], config: FourChannelConfig) -> Iterator[Picture]:
    def picture(image: np.ndarray) -> np.ndarray:
        if config.gan.image != "difference":
            return flow_picture(image[..., :2] - 127.5, longest=64)
        return np.minimum(3 * image, 255).astype(np.uint8)

    key = "Hue is direction, and white is no motion." if config.gan.image != "difference" else "Three times as bright."
    if "pairs" in arrays:
        neutral, face, made, true = arrays["pairs"]
        rows = {"neutral": neutral.astype(np.uint8), "face": face.astype(np.uint8)}
        rows |= {"generated": picture(made), "measured": picture(true)}
        if config.gan.image == "signed":
            rows |= {"generated\ndifference": np.uint8(made[..., 2:]), "measured\ndifference": np.uint8(true[..., 2:])}
        caption = f"Test subjects. The generator sees the face alone; a measured image needs the neutral one too. {key}"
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
