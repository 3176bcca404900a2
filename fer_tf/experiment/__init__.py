"""One run from start to end: plan, prepare, folds, report, export. The commands and notebooks call this."""

from fer_tf.experiment.evaluate import evaluate
from fer_tf.experiment.plan import Plan, plan
from fer_tf.experiment.run import prepare, train
from fer_tf.reporting.report import Result

__all__ = ["Plan", "Result", "evaluate", "plan", "prepare", "train"]
