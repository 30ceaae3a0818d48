"""Environments for one seat: the papers' and the benchmarks."""
