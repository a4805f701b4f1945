"""What a comparison of groups adds to its answer: the baseline, crude effects, subgroups and the protocol's model."""
