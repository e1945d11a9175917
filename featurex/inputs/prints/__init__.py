"""Add fingerprints to a study."""
