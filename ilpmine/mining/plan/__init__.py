"""How many people a study needs, by running the real tests on resampled cohorts."""
