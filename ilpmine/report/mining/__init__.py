"""Views of a mining result: terminal, HTML, figures, methods text and ELAN tiers."""
