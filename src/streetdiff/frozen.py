"""Dicts and lists that cannot be changed, for what a result hands out of its own record."""

from typing import Any, NoReturn


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("A result's record cannot be changed. Work on a copy, such as `result.run`.")


class _FrozenDict(dict[Any, Any]):
    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class _FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


def freeze_fields(record: Any) -> None:
    """Freeze the dicts and lists in a frozen dataclass, at any depth. They compare as before."""
    for name, value in vars(record).items():
        object.__setattr__(record, name, _frozen(value))


def _frozen(value: Any) -> Any:
    if type(value) is dict:
        return _FrozenDict({key: _frozen(item) for key, item in value.items()})
    return _FrozenList(map(_frozen, value)) if type(value) is list else value
