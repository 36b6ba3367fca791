"""Situation models, labels, evaluations and the journal."""
