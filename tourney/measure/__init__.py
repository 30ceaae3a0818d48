"""Payoffs, gaps, verdicts and standings."""
