"""One network on the face alone: CNN-1 of the four-channel method. It is the baseline, and the method for photos."""
