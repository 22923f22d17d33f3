"""A small client: the one that the probes use."""
