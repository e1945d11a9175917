"""The body of each command that is no analysis."""
