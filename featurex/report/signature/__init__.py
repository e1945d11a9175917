"""The signatures' part of the report."""
