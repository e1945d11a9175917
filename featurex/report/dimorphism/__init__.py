"""The dimorphism study's part of the report."""
