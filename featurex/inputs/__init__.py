"""The kinds of input, one in each folder, and the records, rosters and subjects that are made from their files."""
