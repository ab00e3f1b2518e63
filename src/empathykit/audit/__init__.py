"""Multi-turn safety audits of support chatbots, after Chacón Sartori's EMPATH.

The public names are listed in __init__.pyi, and each is loaded on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
