"""How options are declared and checked.

A group of options is a frozen dataclass, and a command's options inherit the groups that it takes. Each field is
`Annotated[type, About(...)]`. A quoted type marks data, such as a file or a DataFrame, which is checked by the code
that reads it; every other value is checked here.
"""

import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import cache, wraps
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ForwardRef,
    Literal,
    NamedTuple,
    ParamSpec,
    Self,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

from haulout.errors import HauloutError, check_count, check_names

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler

    from haulout.support.settings import Settings

Arguments = ParamSpec("Arguments")
Group = TypeVar("Group", bound="Options")
Returned = TypeVar("Returned")


class About(NamedTuple):
    """What is said of an option, and which values it allows.

    Attributes
    ----------
    help, metavar
        Its meaning, and what stands for its value in `--help`.
    flag, key
        Its name on the command line and in a study file, where these are not the keyword.
    repeatable
        Whether the command line takes it several times.
    above, least, below, most
        Bounds on a number.
    limit
        For a count, its entry in `errors.LIMITS`.
    """

    help: str
    metavar: str = ""
    flag: str = ""
    key: str = ""
    repeatable: bool = False
    above: float | None = None
    least: float | None = None
    below: float | None = None
    most: float | None = None
    limit: str = ""


class Option(NamedTuple):
    """One declaration, taken apart."""

    name: str
    type: Any
    about: About
    default: object
    positional: bool

    @property
    def key(self) -> str:
        return self.about.key or self.name

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def choices(self) -> tuple[str, ...]:
        """The values of a Literal type, which may be optional. Other types have none."""
        literals = [member for member in (self.type, *get_args(self.type)) if get_origin(member) is Literal]
        return get_args(literals[0]) if literals else ()


@dataclass(frozen=True)
class Options:
    """A group of options. Making one checks its values, and turns text into the numbers that it spells."""

    def __post_init__(self) -> None:
        checker = self._checker()
        plain = [option for option in self.declared() if option.name in checker.model_fields]
        values = {option.name: getattr(self, option.name) for option in plain}
        for option in plain:
            if option.choices and values[option.name] is not None:
                check_names(option.name, [values[option.name]], option.choices)
        checked = checker.parse(values)
        for option in plain:
            value = getattr(checked, option.name)
            if option.about.limit and value is not None:
                check_count(option.about.limit, value, least=0)  # Its lower bound has been checked.
            object.__setattr__(self, option.name, value)

    @classmethod
    @cache
    def declared(cls) -> list[Option]:
        """The options, with the positional ones first."""
        options = []
        for name, parameter in inspect.signature(cls).parameters.items():
            if get_origin(parameter.annotation) is not Annotated:
                raise TypeError(f"Declare the option {cls.__name__}.{name} as Annotated[type, About(...)].")
            kind, about = get_args(parameter.annotation)
            options.append(Option(name, kind, about, parameter.default, parameter.kind is not parameter.KEYWORD_ONLY))
        return options

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, object]) -> Self:
        cls.check_keywords(keywords)
        return cls(**keywords)

    @classmethod
    def check_keywords(cls, keywords: Collection[str]) -> None:
        """Refuse an unknown keyword. The nearest match of a study file's key is the keyword for the same thing."""
        for option in cls.declared():
            if option.about.key in keywords:
                raise HauloutError(f"Unknown option '{option.about.key}'. Did you mean '{option.name}'?")
        check_names("option", keywords, [option.name for option in cls.declared()])

    @classmethod
    def from_table(cls, table: object) -> Self:
        """The options in a table of a study file."""
        if isinstance(table, cls):
            return table
        if not isinstance(table, Mapping):
            raise HauloutError(f"'{table}' must be a table of keys and values.")
        names = {option.key: option.name for option in cls.declared()}
        check_names("key", table, names)
        return cls(**{names[key]: value for key, value in table.items()})

    @classmethod
    def within(cls, options: "Options") -> Self:
        """This group alone, out of options that include it."""
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

    def as_table(self) -> dict[str, object]:
        """Every value, under its name in a study file."""
        return {option.key: getattr(self, option.name) for option in self.declared()}

    @classmethod
    @cache
    def _checker(cls) -> type["Settings"]:
        """A pydantic model of those options that are plain values."""
        from pydantic import Field, create_model

        from haulout.support.settings import Settings

        plain: dict[str, Any] = {
            name: (kind, Field(gt=about.above, ge=about.least, lt=about.below, le=about.most))
            for name, kind, about, *_ in cls.declared()
            if not isinstance(kind, ForwardRef)
        }
        return create_model(cls.__name__, __base__=Settings, **plain)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: "GetCoreSchemaHandler") -> object:
        """Lets one group be a table inside another."""
        from pydantic import PlainValidator

        return handler.generate_schema(Annotated[object, PlainValidator(cls.from_table)])


def takes(group: Callable[Arguments, Group]) -> Callable[[Callable[[Group], Returned]], Callable[Arguments, Returned]]:
    """Turn a function of one group of options into a public function that takes each of them by name."""
    options = cast(type[Options], group)
    declared = options.declared()

    def decorate(function: Callable[[Group], Returned]) -> Callable[Arguments, Returned]:
        @wraps(function)
        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            options.check_keywords(keywords)
            return function(group(*arguments, **keywords))

        call.__doc__ = f"{inspect.getdoc(function)}\n\n{_parameters_section(declared)}"
        vars(call)["__signature__"] = _signature(declared, inspect.signature(function).return_annotation)
        return call

    return decorate


def known_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make a function answer a misspelt keyword with the nearest that it has."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        check_names("option", keywords, names)
        return function(*arguments, **keywords)

    return call


def _signature(declared: list[Option], returns: object) -> inspect.Signature:
    parameters = [
        inspect.Parameter(
            option.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD if option.positional else inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=getattr(option.type, "__forward_arg__", option.type),
        )
        for option in declared
    ]
    return inspect.Signature(parameters, return_annotation=returns)


def _parameters_section(declared: list[Option]) -> str:
    """As in a NumPy docstring."""
    entries = [
        f"{option.name}\n{textwrap.indent(textwrap.fill(option.about.help, 100), '    ')}" for option in declared
    ]
    return "\n".join(["Parameters", "----------", *entries])
