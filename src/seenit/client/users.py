"""The client's `users`."""

from typing import cast

from seenit.api.users import SessionsApi, UsersApi
from seenit.client.transport import Remote, remote


class RemoteUsers(Remote, UsersApi):
    @property
    def sessions(self) -> SessionsApi:
        return cast(SessionsApi, remote(SessionsApi, self._transport))
