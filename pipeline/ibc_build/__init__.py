"""From political text to a phrase-labelled treebank and a trained model. See docs/python.md.

The public names are listed in __init__.pyi. Each is imported on first use, so that a command loads
only the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
