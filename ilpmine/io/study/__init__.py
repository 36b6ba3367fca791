"""A study: its settings, segments, traces and checks."""
