"""From windows of signals to facts, proved rules, sentences and matches."""
