"""Read the files of the programs that collect ratings."""
