"""Other programs' files, one module a source."""
