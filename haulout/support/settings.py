"""The base of everything that users write in TOML or JSON, and its error messages."""

import re
import tomllib
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from haulout.errors import HauloutError, check_names, reading

LONGEST_QUOTE = 60  # characters of a refused value
_QUOTED_WINDOWS_PATH = re.compile(
    r"""^(?!\s*(?:title|note)\s*=) [^#\n]*? [=,\[] \s*  # a value, but not free text or a comment
    ("(?: [A-Za-z]:\\(?!\\) [^"\n]*                     # that starts with a drive,
        | [^"\n]* (?<!\\)\\(?!u[0-9A-Fa-f]{4})          # or has a single backslash
          [^"\\\n]+ \.[A-Za-z]\w* (?:[:,][^"\n]*)?      # before the name of a file
    )")""",
    re.MULTILINE | re.VERBOSE,
)

Item = TypeVar("Item")
Table = dict[str, Any]  # as TOML and JSON give it, before it is checked


class Settings(BaseModel):
    """Frozen, validated values that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: object) -> object:
        if isinstance(values, dict):
            check_names("key", values, cls.model_fields)
        return values

    @classmethod
    def parse(cls, values: object, source: object = "") -> Self:
        """Validate values, naming their source and the key at fault in any error."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # Our own messages say more than pydantic's, so one of them is preferred.
            fault = max(error.errors(), key=lambda fault: fault["type"] == "value_error")
            key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] != "value_error" and isinstance(fault["input"], str | int | float):
                cause += f", not {fault['input']!r:.{LONGEST_QUOTE}}"
            if not cause.endswith((".", "?")):
                cause += "."
            raise HauloutError(": ".join(filter(None, [str(source), key, cause]))) from None

    def changed(self, **changes: object) -> Self:
        """A copy with some values replaced. They are trusted, not validated."""
        return self.model_copy(update=changes)


def read_toml(path: str | Path) -> Table:
    with reading(path, "TOML"):
        text = Path(path).read_text(encoding="utf-8-sig")
        if windows_path := _QUOTED_WINDOWS_PATH.search(text):
            raise HauloutError(
                f"{path}: in {windows_path[1]}, TOML takes each backslash for the start of a special character. Write "
                "the path with forward slashes, or in single quotes."
            )
        return tomllib.loads(text)


def split_source(text: str) -> tuple[str, str | None]:
    """FILE:NAME as its two parts. A Windows drive is not a file."""
    named = re.fullmatch(r"(.+\.\w+):([^/\\:]+)", text)
    return (named[1], named[2]) if named else (text, None)


def listed(value: Item | list[Item] | tuple[Item, ...]) -> list[Item]:
    """One thing or several, as a list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def merged(base: Table, changes: Table) -> Table:
    """Nested tables with changes laid over them."""
    both = {key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: merged(base[key], changes[key]) for key in both}
