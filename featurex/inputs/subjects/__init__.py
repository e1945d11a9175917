"""Read the tables of subjects, and match their rows to the files."""
