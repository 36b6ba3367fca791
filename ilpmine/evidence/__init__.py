"""Permutation tests, grouped validation, intervals and agreement."""
