"""Our games and environments, for other libraries' agents. Each module needs its extra."""
