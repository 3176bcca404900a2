"""A folder for each paper. A new method is a `protocol.Method`, and a line here."""

METHODS = {  # By name, so that `--help` imports none of them.
    "two-stream": "fer_tf.methods.two_stream.method:TwoStream",
    "four-channel": "fer_tf.methods.four_channel.method:FourChannel",
    "static": "fer_tf.methods.static.method:Static",
}
FOR_CLIPS, FOR_PHOTOS = "two-stream", "static"
