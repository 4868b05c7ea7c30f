"""Benchmarks. Each goes through the public API: run `tools/bench --help`."""
