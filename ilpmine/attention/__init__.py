"""Models of where a viewer looks in a signal."""
