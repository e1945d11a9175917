"""The `table` command, which writes all that a study knows about each face as one table."""
