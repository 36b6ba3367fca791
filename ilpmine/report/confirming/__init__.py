"""Shared rules, their confirmation on a new cohort, and the plan of a study."""
