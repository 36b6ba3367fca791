"""Checking a result on video: which segments to show, the answers, and what they estimate."""
