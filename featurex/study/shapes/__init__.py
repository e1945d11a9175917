"""What the analyses of shape share: a sample's anatomy, its averages, and what draws it."""
