"""`frames.DataFrame`, for public signatures in modules that must not wait for pandas.

Unlike a name that is imported only for the type checker, `typing.get_type_hints` can resolve it.
"""

from typing import TYPE_CHECKING

__all__ = ["DataFrame"]

if TYPE_CHECKING:
    from pandas import DataFrame
else:

    def __getattr__(name: str) -> type:
        if name not in __all__:
            raise AttributeError(name)
        from pandas import DataFrame

        return DataFrame
