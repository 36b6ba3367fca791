"""The covering engine: saturate a seed, search, keep the best clause, repeat."""
