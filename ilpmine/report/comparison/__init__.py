"""A comparison of people in the terminal, as a page, as figures and as text."""
