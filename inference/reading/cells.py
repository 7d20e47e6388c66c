"""The cells of a user's table as numbers, text or degrees."""

import pandas as pd

from haulout.errors import HauloutError

EMPTY = ["", "-", "--", "?", ".", "na", "n/a", "nan", "null"]


def numbers(column: pd.Series) -> pd.Series:
    """Numbers with a decimal point or comma; NaN where there is none."""
    if column.dtype.kind in "fiub":
        return column.astype(float)
    text = column.astype("string").str.strip().str.replace(",", ".").str.replace("−", "-")
    numeric = text.str.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?").fillna(False)
    return text.where(numeric).astype("float64[pyarrow]").astype(float)


def labels(column: pd.Series) -> pd.Series:
    """Text without stray spaces, the ".0" of whole numbers or the apostrophe that guards spreadsheets."""
    codes, distinct = column.factorize()
    text = pd.Series(distinct).astype("string").str.strip().str.replace(r"^'([=+@-])", r"\1", regex=True)
    text = text.str.replace(r"\.0$", "", regex=True) if column.dtype.kind == "f" else text
    return pd.Series(text.mask(text.str.lower().isin(EMPTY)).array.take(codes, allow_fill=True), column.index)


def typed(column: pd.Series) -> pd.Series:
    """A user's column as numbers if every value is one, and otherwise as text."""
    values = numbers(column)
    return values if labels(column[values.isna()]).isna().all() else labels(column)


def degrees(column: pd.Series, hemispheres: str, letters: pd.Series | None) -> pd.Series:
    """Decimal degrees, also when written like 49.5°S or 49°30'15"S, or with the hemisphere in a column of `letters`."""
    values = numbers(column)
    pattern = rf"(?i)^(-?)([\d.,]+)\s*°?\s*(?:([\d.,]+)['′]\s*)?(?:([\d.,]+)[\"″]\s*)?([{hemispheres}]?)$"
    parts = labels(column[values.isna()]).str.extract(pattern)
    size = numbers(parts[1]) + numbers(parts[2]).fillna(0) / 60 + numbers(parts[3]).fillna(0) / 3600
    negative = (parts[0] == "-") | (parts[4].str.upper() == hemispheres[1])
    values = values.fillna(size.mask(negative.fillna(False), -size))
    if letters is None:
        return values
    return values.mask((labels(letters).str[:1].str.upper() == hemispheres[1]).fillna(False), -values.abs())


def refuse(values: pd.Series, source: str, cause: str) -> None:
    """Raise an error about the first of some cells, if there are any."""
    if len(values):
        others = f" {len(values) - 1:,} more rows are like it." if len(values) > 1 else ""
        raise HauloutError(f"{source}, row {values.index[0]}: '{values.iloc[0]}' {cause}.{others}")
