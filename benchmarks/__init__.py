"""Benchmarks behind every published figure. Run them with `python -m benchmarks`."""
