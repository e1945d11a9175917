"""Face photos, the inputs of `extract`."""
