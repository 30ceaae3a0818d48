"""Stage games, automata and the finite machines that they make together."""
