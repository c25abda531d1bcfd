"""Benchmarks. Each compares times within one run; `make bench` runs them."""
