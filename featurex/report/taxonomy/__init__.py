"""The taxonomy's part of the report."""
