"""The files of the programs that collect ratings, each read as that program writes it."""
