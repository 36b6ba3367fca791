"""Compare people: rules whose rate goes with a group or a score."""
