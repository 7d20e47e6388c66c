"""The base of everything that users write in TOML or JSON, and its error messages."""

import re
import tomllib
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from haulout.errors import HauloutError, reading, unknown

Item = TypeVar("Item")
Table = dict[str, Any]  # as TOML and JSON give it, before it is checked


class Settings(BaseModel):
    """Frozen, validated values that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return values

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """Validate values, naming their source and the key at fault in any error."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = max(error.errors(), key=lambda fault: fault["type"] == "value_error")
            key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
            cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
            raise HauloutError(
                f"{source}{': ' + key if key else ''}: {cause}{'' if cause[-1] == '?' else '.'}"
            ) from None

    def changed(self, **changes: Any) -> Self:
        """A copy with some values replaced. They are trusted, not validated."""
        return self.model_copy(update=changes)


def read_toml(path: str | Path) -> dict[str, Any]:
    with reading(path, "TOML"):
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))


def split_source(text: str) -> tuple[str, str | None]:
    """FILE:NAME as its two parts. A Windows drive is not a file."""
    named = re.fullmatch(r"(.+\.\w+):([^/\\:]+)", text)
    return (named[1], named[2]) if named else (text, None)


def one_of(what: str, value: Any, choices: Any) -> Any:
    """Return a value if it is among those of a Literal type."""
    if value not in get_args(choices):
        raise unknown(what, value, get_args(choices))
    return value


def listed(value: Item | list[Item] | tuple[Item, ...]) -> list[Item]:
    """One thing or several, as a list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def merged(base: Table, changes: Table) -> Table:
    """Nested tables with changes laid over them."""
    both = {key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: merged(base[key], changes[key]) for key in both}
