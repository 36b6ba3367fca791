"""A signal's changes, in the terminal and as a figure."""
