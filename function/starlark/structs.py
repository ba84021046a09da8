"""Values with named fields: ytt's struct, and its modules."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.text import quote
from function.starlark.values import FIELD, MISSING, Value, type_name


class Struct(Value):
    """Ordered fields, which are this object's Python attributes under the FIELD prefix."""

    type_name = "struct"

    def __bool__(self) -> bool:
        return self.length() > 0

    def text(self) -> str:
        return "struct(...)"

    def key(self) -> Any:
        """ytt says "struct" here, also of one that has a type of its own."""
        raise StarlarkError("unhashable type: struct")

    def attr_names(self) -> list[str]:
        return [name[1:] for name in self.__dict__]

    def length(self) -> int:
        return len(self.__dict__)

    def iterate(self) -> Iterable[Any]:
        return self.attr_names()

    def lookup(self, key: Any) -> Any:
        if type(key) is not str:
            raise StarlarkError(f"expected a string, but was {type_name(key)}")
        return getattr(self, FIELD + key, MISSING)

    def index(self, key: Any) -> Any:
        found = self.lookup(key)
        if found is MISSING:
            error = StarlarkError(
                f"key {quote(key)} not in {self.type_name}", suggestion(key, self.attr_names())
            )
            error.subject = self, key
            raise error
        return found


class LazyStruct(Struct):
    """A struct that calls `compute(name)` when a field is first read."""

    __slots__ = ("_compute", "_names")

    def __init__(self, names: Iterable[str], compute: Callable[[str], Any]) -> None:
        self._names = dict.fromkeys(names)
        self._compute = compute

    def __getattr__(self, name: str) -> Any:
        if name[:1] != FIELD or name[1:] not in self._names:
            raise AttributeError(name, name=name, obj=self)
        value = self.__dict__[name] = self._compute(name[1:])
        return value

    def attr_names(self) -> list[str]:
        return list(self._names)

    def length(self) -> int:
        return len(self._names)


def make_struct(fields: Mapping[str, Any]) -> Struct:
    struct = Struct()
    struct.__dict__ = {FIELD + name: value for name, value in fields.items()}
    return struct


def struct_fields(struct: Struct) -> dict[str, Any]:
    """A new dict of the fields, in order."""
    if type(struct) is Struct:
        return {name[1:]: value for name, value in struct.__dict__.items()}
    return {name: getattr(struct, FIELD + name) for name in struct.attr_names()}


class Namespace(Value):
    """A module such as `json`, whose members are held as a struct's fields are."""

    __slots__ = ("__dict__", "name")
    type_name = "module"

    def __init__(self, name: str, members: Mapping[str, Any]) -> None:
        self.name = name
        self.__dict__ = {FIELD + member: value for member, value in members.items()}

    def text(self) -> str:
        return f"<module {quote(self.name)}>"

    def key(self) -> Any:
        raise StarlarkError("unhashable: module")

    def freeze(self) -> Iterable[Any]:
        return self.__dict__.values()

    def attr_names(self) -> list[str]:
        return sorted(name[1:] for name in self.__dict__)
