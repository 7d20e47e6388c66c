"""How results show themselves in a terminal and in a notebook."""

import html
from abc import ABC, abstractmethod
from typing import Any

import pandas as pd


class Shown(ABC):
    """A result with a headline in words and a main table."""

    @property
    @abstractmethod
    def headline(self) -> list[str]:
        """The main findings and cautions, a sentence or two each."""

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The headline figures, as summary.json holds them."""

    @abstractmethod
    def _table(self) -> pd.DataFrame: ...

    def __repr__(self) -> str:
        return "\n".join(self.headline)

    def _repr_html_(self) -> str:
        table = self._table().to_html(max_rows=40, na_rep="", float_format="{:.4g}".format)
        return "".join(f"<p>{html.escape(line)}</p>" for line in self.headline) + table


def counted(number: float, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
