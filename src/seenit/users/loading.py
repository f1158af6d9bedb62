"""Applying a file of users, which is read on this machine whether the profiles are here or on a server."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol


class LoadsUsers(Protocol):
    def update_profiles(self, profiles: Mapping[str, Mapping[str, Any]]) -> dict[str, bool]: ...

    def load(self, path: str | os.PathLike[str]) -> dict[str, bool]:
        """Apply a file of users' preferences. Returns, for each user, whether the profile changed."""
        from seenit.users.config_file import read_users

        return self.update_profiles(read_users(Path(path)))
