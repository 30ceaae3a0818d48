"""All that the command does, from Python. `import tourney` gives its names."""
