"""Tournaments: what to play, playing it on many cores, and keeping the results."""
