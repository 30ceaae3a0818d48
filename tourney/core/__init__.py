"""Compilation, random streams, specs and the contracts that every layer shares."""
