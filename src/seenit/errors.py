"""The exceptions that Seenit raises on purpose. Each message is written for the person who will read it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class SeenitError(Exception):
    """Base class of the family."""


class InputError(SeenitError, ValueError):
    """The input cannot be used as it is. Nothing was changed."""


class UnknownArgumentError(InputError, TypeError):
    """A call was given a keyword that it does not take."""


class NotFoundError(SeenitError, LookupError):
    """There is no such record, or it is private to someone else."""


class ConflictError(SeenitError):
    """The change clashes with what is already stored."""


class ForbiddenError(SeenitError):
    """The token is missing or wrong, or its role does not allow this."""


class SettingsError(SeenitError):
    """A setting is wrong, or a feature needs an extra that is not installed."""


class UnavailableError(SeenitError):
    """The store or another configured service cannot be used right now."""


def mistakes(error: "ValidationError") -> str:
    """Each mistake with its place, and without the value, which may be a secret."""
    return "; ".join(
        ": ".join(filter(None, (".".join(map(str, one["loc"])), one["msg"]))) for one in error.errors()[:5]
    )
