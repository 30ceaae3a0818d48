"""The papers' claims, each computed by the agents and solvers that tournaments use."""
