"""The built-in terms. Every module here has a list, `TERMS`, and needs no other registering."""

import pkgutil
from importlib import import_module

from haulout.inference.model.built_in import Covariate, Direction

_TERMS = [
    term for module in pkgutil.iter_modules(__path__) for term in import_module(f"{__name__}.{module.name}").TERMS
]
_NAMES = [term.name for term in _TERMS]
if _repeated := {name for name in _NAMES if _NAMES.count(name) > 1}:
    raise ImportError(f"Two built-in terms share a name: {', '.join(_repeated)}.")

COVARIATES = {term.name: term for term in _TERMS if isinstance(term, Covariate)}
DIRECTIONS = {term.name: term for term in _TERMS if isinstance(term, Direction)}
