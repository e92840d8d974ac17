"""A frozen record with typed attributes, which is also the plain mapping that JSON holds."""

from annotationlib import get_annotations
from types import NoneType
from typing import Any, ClassVar, Never, Self, Union, dataclass_transform, get_args, get_origin


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class Record(dict[str, Any]):
    """Subclasses declare fields as a dataclass does. `record.name` is typed, and `record["name"]` is the same value.

    A field with a default is in the mapping only if it was given. Nested mappings become the records that the fields'
    types name, so `Kind(**json.loads(text))` reads one back. It is a `dict` so that `json.dumps` takes it.
    """

    _types: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        declared = get_annotations(cls)
        for name in declared:
            setattr(cls, name, _field(name, *[vars(cls)[name]] if name in vars(cls) else []))
        cls._types = {name: kind for base in cls.__bases__ for name, kind in getattr(base, "_types", {}).items()}
        cls._types |= declared

    def __init__(self, /, **values: Any) -> None:
        super().__init__({name: _typed(self._types.get(name), value) for name, value in values.items()})

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        if unknown := changes.keys() - self._types.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}.")
        return type(self)(**(self | changes))

    def __reduce__(self) -> tuple[Any, ...]:
        return _typed, (type(self), dict(self))

    def _refuse(self, *arguments: Any, **keywords: Any) -> Never:
        raise TypeError(f"A {type(self).__name__} cannot be changed. dict() of it gives a copy that can.")

    __setattr__ = __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def _field(name: str, *default: Any) -> property:
    return property(lambda record: record.get(name, *default) if default else record[name])


def _typed(kind: Any, value: Any) -> Any:
    """`value`, with each mapping in it that `kind` declares as a record made into one."""
    if isinstance(value, Record) or not isinstance(value, (dict, list)):
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        *others, last = (each for each in arguments if each is not NoneType)
        return _typed(next((each for each in others if value.keys() == each._types.keys()), last), value)  # type: ignore[union-attr]
    if isinstance(value, list):
        return [_typed(arguments[0], each) for each in value] if arguments else value
    if origin is None:
        return kind(**value) if isinstance(kind, type) and issubclass(kind, Record) else value
    return {key: _typed(arguments[1], each) for key, each in value.items()}
