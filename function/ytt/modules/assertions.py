"""`@ytt:assert`."""

from __future__ import annotations

from typing import Any, NoReturn

from function.starlark.arguments import check_count
from function.starlark.calls import call
from function.starlark.debug import translate
from function.starlark.errors import Failed, StarlarkError
from function.starlark.structs import Struct
from function.starlark.values import FIELD, builtin, is_callable, type_name
from function.ytt.errors import OUR_WORDING, Refusal, UnreadableText
from function.ytt.modules.arguments import Stateless, exported, go_type, string
from function.ytt.modules.yaml import encode_yaml
from function.ytt.schema import rules
from function.ytt.schema.rules import NamedCheck
from function.ytt.template.open_functions import check_caught


class _Assertion(Struct):
    type_name = "@ytt:assert.assertion"

    def __init__(self, check: Any) -> None:
        self.__dict__[FIELD + "check"] = check

    def as_tree(self) -> NoReturn:
        raise StarlarkError(
            f"Unable to convert value: {self.type_name} does not encode"
            " (did you mean to call check()?)"
        )


def _one(args: tuple[Any, ...]) -> Any:
    check_count("", len(args), 1, 1)
    return args[0]


@exported("assert.equals", None)
def _equals(*args: Any) -> None:
    check_count("", len(args), 2, 2)
    texts = []
    for value in args:
        if is_callable(value):
            raise StarlarkError(f"expected argument not to be a function, but was {go_type(value)}")
        texts.append(encode_yaml(value))
    if texts[0] != texts[1]:
        raise StarlarkError(
            f"Not equal:\n(expected type: {type_name(args[0])})\n{texts[0]}\n\n"
            f"(was type: {type_name(args[1])})\n{texts[1]}"
        )


@exported("assert.fail", None)
def _fail(*args: Any) -> NoReturn:
    raise Failed(f"fail: {string(_one(args))}")


@exported("assert.try_to", None)
def _try_to(*args: Any) -> tuple[Any, Any]:
    function = _one(args)
    if not is_callable(function):
        raise StarlarkError(f"expected argument to be a function, but was {go_type(function)}")
    try:
        return call(function), None
    except Exception as exception:
        error = translate(exception)
        if error is None:
            if isinstance(exception, Refusal):
                exception.passed_try_to = True
            raise
        check_caught(exception, error.message)
        is_ours = OUR_WORDING in error.message
        return None, UnreadableText(error.message) if is_ours else error.message


def _bound(name: str, op: str) -> Any:
    @exported(name, None)
    def make(*args: Any) -> _Assertion:
        return _Assertion(NamedCheck("val", rules.bound(op, _one(args)), *args))

    return make


def _length_bound(name: str, op: str) -> Any:
    @exported(name, None)
    def make(*args: Any) -> _Assertion:
        limit = rules.as_length(_one(args))
        if limit is None:
            raise StarlarkError(f"expected value to be an number, but was {type_name(args[0])}")
        return _Assertion(NamedCheck("sequence", rules.length_bound(op, limit)))

    return make


@exported("assert.not_null", None)
def _not_null(*args: Any) -> Any:
    check_count("", len(args), 0, 1)
    return rules.not_null(args[0]) if args else _Assertion(NamedCheck("value", rules.not_null))


@exported("assert.one_of", None)
def _one_of(*args: Any) -> _Assertion:
    if not args:
        raise StarlarkError("got 0 arguments, want at least 1")
    choices = args[0] if len(args) == 1 else args
    if not rules.is_sequence(choices):
        raise StarlarkError(f"expected a sequence, but was a '{type_name(choices)}'")
    return _Assertion(NamedCheck("val", rules.one_of(choices), choices))


@exported("assert.one_not_null", None)
def _one_not_null(*args: Any) -> _Assertion:
    keys = _one(args or (True,))
    if keys is False:
        raise StarlarkError("one_not_null() cannot be False")
    if keys is not True and not rules.is_sequence(keys):
        raise StarlarkError(f"expected a sequence of keys, but was a '{type_name(keys)}'")
    rule = rules.one_not_null(keys)

    @builtin("assert.one_not_null")
    def check(*values: Any, **_: Any) -> bool:
        check_count("check: ", len(values), 1, 1)
        return rule(values[0])

    return _Assertion(check)


ASSERT = Stateless(
    "assert",
    _equals,
    _fail,
    _try_to,
    _bound("assert.min", ">="),
    _bound("assert.max", "<="),
    _length_bound("assert.min_len", ">="),
    _length_bound("assert.max_len", "<="),
    _not_null,
    _one_of,
    _one_not_null,
)
