"""The public functions: read, run, write, display."""
