"""A study as a command opens it: locked, migrated, up to date, with its pages written and its outputs guarded."""
