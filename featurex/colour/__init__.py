"""Measures of the colour of a face."""
