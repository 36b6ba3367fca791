"""What every view shares: pages, tables, numbers, charts and the local server."""
