"""The one place that decides which inputs are new, changed or missing, and which results are outdated."""
