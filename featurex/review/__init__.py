"""The `review` command, a local page for checking and correcting landmarks."""
