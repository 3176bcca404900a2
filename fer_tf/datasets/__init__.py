"""One small reader a data set, each giving the same `Sample` rows; and their splits."""

from fer_tf.datasets.catalog import CATALOG, canonical_name, data_folder, is_own, open_dataset
from fer_tf.datasets.sample import Dataset, Sample, Skipped, subjects_of

__all__ = [
    "CATALOG",
    "Dataset",
    "Sample",
    "Skipped",
    "canonical_name",
    "data_folder",
    "is_own",
    "open_dataset",
    "subjects_of",
]
