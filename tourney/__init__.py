"""A tournament engine for universal-AI agents in infinitely repeated games."""

import lazy_loader

# The names are in __init__.pyi. Each is imported at its first use, so that --help stays instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
