from tiny import python

LOOK = """
import gc, os, pkgutil, sys, tensorflow
before = dict(os.environ)
import fer_tf
for module in pkgutil.walk_packages(fer_tf.__path__, "fer_tf."):
    __import__(module.name)
print(dict(os.environ) == before, gc.get_freeze_count() == 0)
fer_tf.tune_process()
print(os.environ["TF_FORCE_GPU_ALLOW_GROWTH"], gc.get_freeze_count() > 0)
"""


def test_only_tune_process_changes_the_process(monkeypatch):
    for name in ("TF_ENABLE_ONEDNN_OPTS", "TF_OVERRIDE_GLOBAL_THREADPOOL", "TF_FORCE_GPU_ALLOW_GROWTH"):
        monkeypatch.delenv(name)
    assert python("-c", LOOK).stdout.split() == ["True", "True", "true", "True"]
