"""One run from start to end: plan, prepare, folds, report, export. The commands and notebooks call this."""

from fer_tf.experiment.evaluate import evaluate
from fer_tf.experiment.pipelines import prepared_folds
from fer_tf.experiment.plan import Plan, plan
from fer_tf.experiment.run import prepare, train
from fer_tf.reporting.comparison import compare
from fer_tf.reporting.report import Result

__all__ = ["Plan", "Result", "compare", "evaluate", "plan", "prepare", "prepared_folds", "train"]
