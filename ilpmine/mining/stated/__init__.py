"""Rules that were settled before a study was seen: mined elsewhere, written, or published."""
