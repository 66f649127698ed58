"""Benchmarks, and the runs that they keep on disk."""
