"""From hands' paths, objects and logged events to moments that Prolog can relate."""
