"""ResNet-18 (He et al. 2016) without its last stage, which has three quarters of the weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from keras import layers

from fer_tf.config import Config
from fer_tf.errors import UserError
from fer_tf.nn.backbones.protocol import Backbone, FirstWeights, Stage
from fer_tf.nn.layers import Standardise, centred, convolution
from fer_tf.nn.weights import Weights

TERMS = "{}, from timm's collection, under the licence on its Hugging Face page; ImageNet's images are for research"
_STATISTICS = {"weight": "gamma", "bias": "beta", "running_mean": "moving_mean", "running_var": "moving_variance"}


class ResNet18(Backbone):
    pretrained = r"timm/resnet18\.\w+"

    def stages(self, config: Config) -> Sequence[Stage]:
        width = config.resnet.width
        return [Stage(4, partial(_stem, width)), *(Stage(min(n, 2), partial(_stage, n, width)) for n in (1, 2, 3))]

    def scaled(self, face: Any, config: Config) -> Any:
        return Standardise(dtype="float32")(face) if config.resnet.standardise else centred(face)

    def side(self, config: Config) -> int:
        return config.resnet.side

    def first_weights(self, name: str) -> FirstWeights:
        """Safetensors files hold no code."""
        import huggingface_hub
        from safetensors.numpy import load_file

        try:
            tensors = load_file(huggingface_hub.hf_hub_download(name, "model.safetensors"))
        except OSError as error:
            reason = str(error).strip().splitlines()[0]
            raise UserError(f"Cannot fetch {name} from Hugging Face: {reason} Check the name and network.") from error
        return FirstWeights(_renamed(tensors), "imagenet", TERMS.format(name))


def _stem(width: int, x: Any, name: str) -> Any:
    return layers.MaxPooling2D(3, 2, "same")(layers.ReLU()(_normed(x, width, 7, 2, f"{name}_stem")))


def _stage(number: int, width: int, x: Any, name: str) -> Any:
    for block, stride in enumerate((min(number, 2), 1)):
        filters, prefix = width * 2 ** (number - 1), f"{name}_layer{number}_{block}"
        inner = layers.ReLU()(_normed(x, filters, 3, stride, f"{prefix}_conv1"))
        shortcut = x if stride == 1 else _normed(x, filters, 1, stride, f"{prefix}_downsample")
        x = layers.ReLU()(_normed(inner, filters, 3, 1, f"{prefix}_conv2") + shortcut)
    return x


def _normed(x: Any, filters: int, kernel: int, stride: int, name: str) -> Any:
    """Padded and normalised as in PyTorch, so that ImageNet weights mean the same here."""
    if stride > 1 and kernel == 1:  # The same result. Under AVX2, oneDNN's gradient of the strided form varies by run.
        x, stride = x[:, ::stride, ::stride], 1
    elif stride > 1:
        x = layers.ZeroPadding2D(kernel // 2)(x)
    return convolution(x, filters, kernel, name, stride, "same" if stride == 1 else "valid", epsilon=1e-5)


def _renamed(tensors: Weights) -> Weights:
    """From each convolution's name in timm and that of its normalisation, to ours."""
    names = {"stem": ("conv1", "bn1")}
    for block in (f"layer{stage}.{index}" for stage in (1, 2, 3) for index in (0, 1)):
        ours = block.replace(".", "_")
        names |= {f"{ours}_conv{n}": (f"{block}.conv{n}", f"{block}.bn{n}") for n in (1, 2)}
        if f"{block}.downsample.0.weight" in tensors:
            names[f"{ours}_downsample"] = (f"{block}.downsample.0", f"{block}.downsample.1")
    weights = {}
    for ours, (theirs, norm) in names.items():
        weights[f"{ours}/kernel"] = tensors[f"{theirs}.weight"].transpose(2, 3, 1, 0)
        weights |= {f"{ours}_norm/{new}": tensors[f"{norm}.{old}"] for old, new in _STATISTICS.items()}
    return weights
