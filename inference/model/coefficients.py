"""A coefficient, and the dotted name by which users and model files know it. Names are made here and never parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from haulout.inference.model.term import Term

INTERCEPT = Term("intercept", subject="")
Values = Mapping[str, float]  # of coefficients, by name


@dataclass(frozen=True)
class Coefficient:
    """One fitted number.

    Attributes
    ----------
    kind
        What it governs, such as "step" or "switch". Each kind belongs to one part of the model.
    state, target
        The state whose coefficient it is and, for a switch, where that leads.
    term
        The covariate or direction that it multiplies, or INTERCEPT. None for a parameter that takes no terms.
    optional
        Whether a model has it only if the data call for it.
    nonnegative
        Whether the fit keeps it from going below zero.
    is_logit
        Whether it is the logit of a chance, so that a very large value is a boundary.
    """

    kind: str
    state: str
    target: str | None = None
    term: Term | None = None
    optional: bool = field(default=False, kw_only=True)
    nonnegative: bool = field(default=False, kw_only=True)
    is_logit: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        """Such as `switch.search.inbound.days` or `shape.forage`."""
        pieces = [self.kind, self.state, self.target, self.term.name if self.term else None]
        return ".".join(piece for piece in pieces if piece)

    @property
    def is_constant(self) -> bool:
        return self.term is None or self.term == INTERCEPT


def linear_predictor(kind: str, state: str, target: str | None, terms: list[Term]) -> list[Coefficient]:
    """An intercept, followed by a slope for each term."""
    return [Coefficient(kind, state, target, term) for term in [INTERCEPT, *terms]]
