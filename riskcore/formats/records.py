"""Dataclasses as JSON. A dataclass's fields are its stored record, which a JSON Schema pins."""

from collections.abc import Set
from functools import cache
from typing import Any, Literal

import pydantic_core
from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcore.formats.versions import from_a_newer_version
from riskcore.models.registry import MODELS

UNKNOWN_FIELD = ("extra_forbidden", "unexpected_keyword_argument")  # pydantic's codes


def adapter(kind: Any, is_evidence: bool = False) -> TypeAdapter[Any]:
    """Reads and writes `kind` as the only item of a tuple, from which it takes its configuration."""
    return _adapter(kind, is_evidence, tuple(MODELS))


@cache
def _adapter(kind: Any, is_evidence: bool, models: tuple[str, ...]) -> TypeAdapter[Any]:
    config = ConfigDict(allow_inf_nan=is_evidence)
    return TypeAdapter(tuple[kind], config=config)


def from_record(kind: Any, record: object, is_evidence: bool = False) -> Any:
    """Builds `kind`, or raises a `ValidationError`.

    Only evidence may have a figure that is not estimable, or a field that a later release added.
    """
    extra: Literal["ignore", "forbid"] = "ignore" if is_evidence else "forbid"
    return adapter(kind, is_evidence).validate_python((record,), extra=extra)[0]


def from_stored(kind: Any, record: object, what: str) -> Any:
    """Builds something that could change a risk. Nobody types it, so an unknown field is a newer one."""
    try:
        return from_record(kind, record)
    except ValidationError as error:
        if any(each["type"] in UNKNOWN_FIELD for each in error.errors()):
            raise from_a_newer_version(what) from None
        raise


def to_json(
    kind: Any,
    value: object,
    is_evidence: bool = False,
    exclude: Set[str] = frozenset(),
    indent: int | None = None,
) -> bytes:
    """Writes `value`, after reading it back, so that nothing is saved which would not open."""
    writer, left_out = adapter(kind, is_evidence), {0: set(exclude)} if exclude else None
    (record,) = writer.dump_python((value,), exclude=left_out, warnings=False)
    if exclude:
        record |= {name: getattr(value, name) for name in exclude}
    checked = from_record(kind, record, is_evidence)
    (plain,) = writer.dump_python((checked,), exclude=left_out)
    return pydantic_core.to_json(plain, indent=indent, inf_nan_mode="strings")


def fault_in(error: ValidationError) -> str:
    """Says where the first fault is in a file that somebody may have typed, and what it is."""
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"][1:])) or "the file"
    if first["type"] in UNKNOWN_FIELD:
        return f"at {where}: there is no such field. It is misspelt, or from a newer version of riskcore"
    return f"at {where}: {first['msg'].removeprefix('Value error, ').rstrip('.')}"
