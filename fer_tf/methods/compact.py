"""What the `compact` presets have in common."""

AUGMENT = {"shift": 0.06, "zoom": 0.1, "contrast": 0.3, "erase": 0.25}
SCHEDULE = {"weight_decay": 0.5, "label_smoothing": 0.05, "keep": "last"}
FINE_TUNING = {"epochs": 10, "weight_decay": 0.3}  # A trained backbone needs few epochs.
