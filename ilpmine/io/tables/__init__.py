"""One table as people save it, its clock, and the intervals over it."""
