"""Networks that can see the face in place of a method's own. A new one is a file beside these, and a line here."""

from fer_tf.nn.backbones.protocol import Backbone
from fer_tf.nn.backbones.resnet import ResNet18

BACKBONES: dict[str, Backbone] = {
    "resnet": ResNet18(),
}
