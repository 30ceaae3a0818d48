"""Stored results as terminal tables, exports and a web page."""
