"""What learners believe: context-tree mixtures over percepts and returns."""
