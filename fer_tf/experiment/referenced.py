"""Score samples against other recordings of the same person, as `predict --reference` does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fer_tf.config import Config
from fer_tf.datasets import Dataset
from fer_tf.errors import UserError
from fer_tf.inference.correction import require_neutral
from fer_tf.inference.model import TrainedModel
from fer_tf.inference.reference import Reference, clock_of
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import Prepared
from fer_tf.training.references import Offer, read_offers, share_with_references

NOTES = {
    "neutral": "A sample's reference is one neutral recording of its subject. A subject's only one has none itself.",
    "others": "A sample's reference is up to twelve other recordings of its subject. Even classes flatter that.",
}


def score_referenced(model: TrainedModel, items: Sequence[Prepared], picks: Sequence[Offer | None]) -> np.ndarray:
    """[items, classes]; NaN for one without a reference."""
    config, places = model.record.config, defaultdict(list)
    for place, offer in enumerate(picks):
        if offer:
            places[offer].append(place)
    scores = np.full((len(items), len(model.record.classes)), np.nan, np.float32)
    clips = clips_of([items[place] for own in places.values() for place in own], config).as_numpy_iterator()
    for own, resting in zip(places.values(), read_offers(list(places), config), strict=True):
        reference = Reference.of([(faces, clock_of(faces, config)) for faces in resting], model)
        for place, clip in zip(own, clips, strict=False):
            scores[place] = reference.score_clip(clip["face"], clock_of(clip["face"], config))
    return scores


def refuse_without_references(kind: str, data: Dataset, config: Config, classes: Sequence[str]) -> None:
    """Before any work is done. The settings and the classes are the model's."""
    if kind == "none":
        return
    samples = [sample for sample in (*data.samples, *data.references) if sample.subject is not None]
    if not share_with_references(data):
        raise UserError(
            f"A reference is another recording of the same subject in the same setting, and {data.name} names none. "
            "Give a sheet with a subject column, or leave --reference out."
        )
    if kind == "neutral" and not (data.starts_neutral or any(sample.label == "neutral" for sample in samples)):
        raise UserError(f"No subject of {data.name} has a sample labelled neutral. Use --reference others.")
    if not config.reads_reference:
        require_neutral(classes)


def describe_references(kind: str) -> list[str]:
    return [NOTES[kind]] if kind in NOTES else []
