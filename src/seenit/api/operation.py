"""An operation: one typed signature with its route and permission. The client's call and the route follow from it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, Unpack, cast, get_args, get_type_hints

from seenit import checks
from seenit.access.roles import Permission

Function = TypeVar("Function", bound=Callable[..., Any])
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
REQUIRED: Any = inspect.Parameter.empty


class Argument(NamedTuple):
    annotation: Any
    default: Any
    """`REQUIRED` if it has none."""


@dataclass(eq=False)
class Operation:
    function: Callable[..., Any]
    method: Method
    path: str
    """Under /api/v1. An argument that it names in braces travels there; the rest in the query or the body."""
    needs: Permission
    status: int = 200
    body: str | None = None
    """The argument that is the whole body."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Arguments that have another name on the wire."""
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Fields that the client always sends."""
    from_wire: Callable[[Any], Any] | None = None
    """Picks the result out of an answer that holds more."""
    caller: str = "user"
    """The argument that says who is asking. On a server, the token fills it in."""
    sends_none: bool = False
    """None clears a field, so it is not the same as leaving the field out."""
    is_slow: bool = False

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        """Without `self`."""
        whole = inspect.signature(self.function)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    @functools.cached_property
    def arguments(self) -> dict[str, Argument]:
        """Each keyword of an unpacked TypedDict is an argument of its own, and `*others` is a list."""
        found: dict[str, Argument] = {}
        for name, one in self.signature.parameters.items():
            if one.kind is one.VAR_KEYWORD:
                keywords = get_type_hints(get_args(one.annotation)[0])
                found |= {keyword: Argument(annotation, None) for keyword, annotation in keywords.items()}
            elif one.kind is one.VAR_POSITIONAL:
                found[name] = Argument(list[one.annotation], REQUIRED)  # type: ignore[name-defined]
            else:
                found[name] = Argument(one.annotation, one.default)
        return found

    @property
    def result(self) -> Any:
        return self.signature.return_annotation

    def is_in_path(self, name: str) -> bool:
        return f"{{{name}}}" in self.path

    def is_in_query(self, name: str) -> bool:
        has_other_body = self.body not in (None, name)
        return not self.is_in_path(name) and (self.method in ("GET", "DELETE") or has_other_body)

    def bind(self, *positional: Any, **named: Any) -> dict[str, Any]:
        """A call's arguments by name. Like any function, it raises TypeError for one that it does not take."""
        checks.keywords(self.arguments, named)
        bound = self.signature.bind(*positional, **named)
        bound.apply_defaults()
        flat: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            is_unpacked = self.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            flat |= value if is_unpacked else {name: value}
        return flat

    def call(self, owner: object, arguments: Mapping[str, Any]) -> Any:
        """The reverse of `bind`: call the method of this name on its owner."""
        named, positional = dict(arguments), []
        for name, one in self.signature.parameters.items():
            if one.kind is one.VAR_POSITIONAL:
                positional += named.pop(name)
            elif one.kind is one.POSITIONAL_OR_KEYWORD:
                positional.append(named.pop(name, one.default))
        return getattr(owner, self.function.__name__)(*positional, **named)


class _Details(TypedDict, total=False):
    status: int
    body: str
    renamed: Mapping[str, str]
    constants: Mapping[str, Any]
    from_wire: Callable[[Any], Any]
    caller: str
    sends_none: bool
    is_slow: bool


def operation(
    method: Method, path: str, needs: Permission, **details: Unpack[_Details]
) -> Callable[[Function], Function]:
    """Declare a method with no body. It gets one that sends the call through its object's transport."""

    def declare(function: Function) -> Function:
        declared = Operation(function, method, path, needs, **details)

        @functools.wraps(function)
        def send(self: Any, /, *positional: Any, **named: Any) -> Any:
            return self._transport.call(declared, declared.bind(*positional, **named))

        send.operation = declared  # type: ignore[attr-defined]
        return cast(Function, send)

    return declare


def operation_of(method: Callable[..., Any]) -> Operation:
    return cast(Operation, method.operation)  # type: ignore[attr-defined]


def operations_of(protocol: type) -> list[Operation]:
    return [operation_of(member) for member in vars(protocol).values() if hasattr(member, "operation")]
