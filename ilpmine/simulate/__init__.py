"""Simulated data with planted truth, for examples, tests and benchmarks."""
