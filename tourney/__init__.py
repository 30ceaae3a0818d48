"""A tournament engine for universal-AI agents in infinitely repeated games."""
