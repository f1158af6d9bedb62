"""Patterns that are compiled when they are first used. There are hundreds, and one run needs few of them."""

import re
from typing import Any, cast


class LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        """Each method is kept, so that later calls go straight to the compiled pattern."""
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, member := getattr(self.compiled(), name))
        return member


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constants, in place of `re.compile`. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], LazyPattern(pattern, flags))
