"""Every command at three sizes: run `python -m benchmarks.growth --help`."""
