"""The code of the commands that are not analyses."""
