"""The `Study` class, which has one documented method for each command."""

from featurex.study.study import Study

__all__ = ["Study"]
