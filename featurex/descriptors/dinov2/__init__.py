"""DINOv2-small, a network that learnt to describe pictures of all kinds without any labels."""

from featurex.descriptors.dinov2.network import Network
from featurex.descriptors.dinov2.weights import MODEL, load_network

__all__ = ["MODEL", "Network", "load_network"]
