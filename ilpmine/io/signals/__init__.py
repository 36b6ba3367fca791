"""Signal files and their folders, marks and media."""
