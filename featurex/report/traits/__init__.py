"""The trait study's part of the report."""
