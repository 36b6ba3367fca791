"""Terminal views, HTML pages and figures."""
