"""Import landmark files, and meshes that share a topology, into a study."""
