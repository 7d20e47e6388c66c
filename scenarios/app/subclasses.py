"""Finding the class that a user names, and saying where their code failed."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from haulout.errors import HauloutError, check_names
from haulout.options.commands import AppOptions
from haulout.simulator.agents.seal import Seal
from haulout.simulator.agents.seal_model import SealModel

EXAMPLES = {
    "energy": "haulout.scenarios.examples.energy:EnergyModel",
    "depletion": "haulout.scenarios.examples.depletion:DepletionModel",
    "noise": "haulout.scenarios.examples.noise:NoiseModel",
}


def chosen_class(options: AppOptions) -> type:
    """SealModel, or the subclass of it or of Seal that the options ask for."""
    chosen = EXAMPLES[options.example] if options.example else options.subclass
    if chosen is None:
        return SealModel
    found = _class_at(chosen) if isinstance(chosen, str) else chosen
    if not _is_ours(found):
        raise HauloutError(f"{chosen} is not a subclass of haulout.SealModel or haulout.Seal.")
    return found


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn an error in a user's code into a message with its file and line."""
    try:
        yield
    except (HauloutError, MemoryError):
        raise
    except Exception as error:
        raise HauloutError(f"{name} failed with {type(error).__name__}: {error}{_place_of(error)}") from error


def _class_at(address: str) -> Any:
    source, _, name = address.rpartition(":")
    if not (source and name.isidentifier()):
        raise HauloutError(f"Write the subclass as FILE.py:NAME or package.module:NAME, not '{address}'.")
    with users_code(source):
        names = _names_in_file(Path(source)) if source.endswith(".py") else _names_in_module(source)
    if name not in names:
        check_names("class", [name], [key for key, value in names.items() if _is_ours(value)])
    return names[name]


def _names_in_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise HauloutError(f"{path}: no such file.")
    sys.path.append(str(path.resolve().parent))  # It may import the files beside it.
    spec = spec_from_file_location(f"_subclass_{path.stem}", path)  # Its own name may be that of a library.
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return vars(module)


def _names_in_module(name: str) -> dict[str, Any]:
    sys.path.append(str(Path.cwd()))
    return vars(import_module(name))


def _is_ours(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, SealModel | Seal)


def _place_of(error: Exception) -> str:
    """The last line that led to it outside haulout, Python and the installed libraries."""
    ours = str(Path(__file__).parents[2])
    libraries = (ours, *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(libraries):
            return f" ({Path(frame.filename).name}, line {frame.lineno})"
    return ""
