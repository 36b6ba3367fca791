"""The page on which a result is reviewed, and the estimates as text."""
