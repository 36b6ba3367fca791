"""Attention results, and the marking page."""
