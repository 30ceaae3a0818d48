"""From a model to values and actions."""
