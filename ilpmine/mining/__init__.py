"""Micro-errors: the study pipeline, subtask context and kinematic measures."""
