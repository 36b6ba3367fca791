"""What checking a study found."""
