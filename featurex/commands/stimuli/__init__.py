"""Pictures for experiments: `featurex stimuli` and `featurex morph`."""
