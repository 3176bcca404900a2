"""What the methods' networks are made of, and the one rule that turns a network's outputs into a clip's score."""
