"""The one gateway to SWI-Prolog: terms, modes and problem files."""
