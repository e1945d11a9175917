"""Read and write files. Each reader converts the conventions of its format to those of featurex."""

from types import ModuleType

from featurex.lazy import submodule


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
