"""Theories learned from Aleph's files."""
