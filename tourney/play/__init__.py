"""The one match loop."""
