"""`featurex learn`: a lab's own template, from a few examples."""
