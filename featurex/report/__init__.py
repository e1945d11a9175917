"""The figures and pages that are made from results."""
