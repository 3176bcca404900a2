"""This process's place among the workers that TF_CONFIG names. Without it, a process is its own chief."""

import os
from functools import cache
from typing import NamedTuple

import tensorflow as tf

from fer_tf.errors import UserError

EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'


class Cluster(NamedTuple):
    rank: int = 0
    size: int = 1
    strategy: tf.distribute.Strategy | None = None

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    def meet(self) -> None:
        """Wait until every worker has come this far."""
        if self.strategy:
            self.strategy.reduce("SUM", self.strategy.run(lambda: tf.ones([])), None).numpy()


@cache
def cluster() -> Cluster:
    """The first call waits for the other workers, and has to come before any TensorFlow operation."""
    if not os.environ.get("TF_CONFIG"):
        return Cluster()
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    try:
        jobs = resolver.cluster_spec().as_dict()
        tasks = [(job, index) for job in ("chief", "worker") for index in range(len(jobs.get(job, ())))]
        rank = tasks.index((resolver.task_type, resolver.task_id))
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"TF_CONFIG must name the workers, and this task among them, as in {EXAMPLE}") from error
    return Cluster(rank, len(tasks), tf.distribute.MultiWorkerMirroredStrategy(resolver))
