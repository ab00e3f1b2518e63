"""Does this query call for empathy? Labels, their agreement, and classifiers trained on them.

The public names are listed in __init__.pyi, and each is loaded on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
