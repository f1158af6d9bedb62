"""The client's `users`."""

import os
from pathlib import Path
from typing import cast

from seenit.api.users import SessionsApi, UsersApi
from seenit.client.transport import Remote, remote


class RemoteUsers(Remote, UsersApi):
    @property
    def sessions(self) -> SessionsApi:
        return cast(SessionsApi, remote(SessionsApi, self._transport))

    def load(self, path: str | os.PathLike[str]) -> dict[str, bool]:
        from seenit.users.config_file import read_users

        return self.update_profiles(read_users(Path(path)))
