"""Figures that check a fit or a classification."""

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.classifiers.classifying import Classified
from haulout.inference.fitting.fit import Fit
from haulout.inference.preparation.preparing import Prepared
from haulout.landscapes.sphere import distance_km
from haulout.scenarios.plots.canvas import COLOURS, Into, date_axis, label, legend, palette, panels
from haulout.scenarios.validation import trip_check as checks

UNITS = {
    "distance": "Distance from the colony (km)",
    "days": "Days since departure",
    "near(coast)": "Nearness to another shore (1 at it)",
}
MOST_ANIMALS = 120
LAGS = 30


def densities(fit: Fit, *, into: Into = None) -> np.ndarray:
    """Histograms of steps and turns, under each state's density weighted by its share of time."""
    axes, table, value, design = panels(into, 2), fit.states, fit.model.coefficients, fit.problem.design
    steps, turns = table["step_km"][table["step_km"] > 0], table["turn"].dropna()
    grids = np.linspace(0, steps.quantile(0.998), 201)[1:], np.linspace(-np.pi, np.pi, 200)
    for ax, values, grid in zip(axes, (steps, turns), grids, strict=True):
        counts, edges = np.histogram(values, 40, (min(grid[0], 0), grid[-1]))
        ax.stairs(heights := counts / max(len(values), 1) / np.diff(edges), edges, fill=True, color="0.85")
        ax.set_ylim(0, 1.25 * heights.max() or 1)
    totals, means = [np.zeros(200), np.zeros(200)], fit.mean_steps
    for s, (state, colour) in enumerate(palette(fit.model.states).items()):
        # Densities that vary from row to row are averaged over the state's own rows.
        rows, turning = (
            np.flatnonzero((table["state"] == state) & mask) for mask in (table["step_km"] > 0, table["turn"].notna())
        )
        shares = len(rows) / len(steps), len(turning) / max(len(turns), 1)
        rows, turning = rows[:: len(rows) // 300 + 1], turning[:: len(turning) // 300 + 1]
        shape = np.exp(value[f"shape.{state}"])
        rate = shape / means[s, rows, None]
        gamma = np.exp(shape * np.log(rate * grids[0]) - rate * grids[0] - special.gammaln(shape)) / grids[0]
        pull = np.zeros((2, len(turning), 1))
        for j, predictor, column in design.entries:
            if design.names[j].startswith(f"heading.{state}."):
                pull[predictor // len(means) - 1, :, 0] += value[design.names[j]] * design.features[column, turning]
        kappa, centre = np.hypot(*pull), table["turn"].to_numpy()[turning, None] - np.arctan2(pull[1], pull[0])
        von_mises = np.exp(kappa * (np.cos(grids[1] - centre) - 1)) / (2 * np.pi * special.i0e(kappa))
        for ax, grid, curves, share, total in zip(axes, grids, (gamma, von_mises), shares, totals, strict=True):
            total += (curve := share * curves.sum(axis=0) / max(len(curves), 1))
            ax.plot(grid, curve, color=colour, label=state)
    for ax, grid, total, name in zip(
        axes, grids, totals, ("Step length (km)", "Turn (radians, anticlockwise)"), strict=True
    ):
        ax.plot(grid, total, "k--", lw=1, label="all")
        label(ax, x=name, y="Density")
    legend(axes[0])
    return axes


def switches(fit: Fit, *, into: Into = None) -> np.ndarray:
    """Each switch's chance in a step against each of its covariates, the others at their means, with a 95% band."""
    model, names = fit.model, fit.problem.design.names
    curves = [
        (source, target, term)
        for source, target in model.spec.switches
        for term in model.spec.states[source].to[target]
    ]
    axes = panels(into, len(curves), height=2.6)
    drawn = np.random.default_rng(1).multivariate_normal(
        fit.optimum.coefficients, fit.uncertainty.covariance, 400, check_valid="ignore", method="eigh"
    )
    coefficients = dict(zip(names, np.vstack([fit.optimum.coefficients, drawn]).T[:, :, None], strict=True))
    for ax, (source, target, term) in zip(axes, curves, strict=True):
        parts, ticks = model.expand([term]), None
        if term in ("day_of_year", "hour"):
            x = np.linspace(0, 24 if term == "hour" else 365.2425, 60)
            varied = dict(zip(parts, (np.cos(2 * np.pi * x / x[-1]), np.sin(2 * np.pi * x / x[-1])), strict=True))
        elif parts != [term]:
            x, ticks = np.arange(len(parts) + 1.0), ["other", *(part.split("=", 1)[1] for part in parts)]
            varied = dict(zip(parts, np.eye(len(x))[1:], strict=True))
        else:
            varied = {term: (x := np.linspace(model.ranges[term].low, model.ranges[term].high, 60))}
        logits = {
            to: coefficients[f"switch.{source}.{to}.intercept"]
            + 0 * x
            + sum(
                coefficients[f"switch.{source}.{to}.{part}"] * varied.get(part, model.ranges[part].mean)
                for part in model.expand(on)
            )
            for to, on in model.spec.states[source].to.items()
        }
        chance = np.exp(logits[target] - np.logaddexp(0, special.logsumexp(list(logits.values()), axis=0)))
        low, high = np.quantile(chance[1:], [0.025, 0.975], axis=0)
        colour = palette(model.states)[target]
        if ticks:
            ax.vlines(x, low, high, color=colour)
            ax.set_xticks(x, ticks, parse_math=False)
        else:
            ax.fill_between(x, low, high, color=colour, alpha=0.25, lw=0)
        ax.plot(x, chance[0], "o" if ticks else "-", color=colour)
        label(ax, f"{source} to {target}", UNITS.get(term, term), "Chance in a step")
    return axes


def residuals(fit: Fit, *, into: Into = None) -> np.ndarray:
    """A QQ plot of the steps' pseudo-residuals, and their autocorrelation within trips."""
    axes, values = panels(into, 2), fit.states["step_residual"]
    ordered = np.sort(values.dropna())
    shown = np.unique(np.rint((len(ordered) - 1) * special.ndtr(np.linspace(-6, 6, 1500))).astype(int))
    axes[0].plot(special.ndtri((shown + 0.5) / len(ordered)), ordered[shown], ".", ms=3, color=COLOURS[0])
    axes[0].axline((0, 0), slope=1, color="k", lw=0.8)
    label(axes[0], "Step pseudo-residuals", "Normal quantile", "Observed quantile")
    trip, centred = fit.problem.steps["first"].cumsum().to_numpy(), (values - values.mean()).to_numpy()
    products = [
        np.where(trip[lag:] == trip[:-lag], centred[lag:] * centred[:-lag], np.nan) for lag in range(1, LAGS + 1)
    ]
    axes[1].vlines(range(1, LAGS + 1), 0, [pd.Series(own).mean() / values.var() for own in products], color=COLOURS[0])
    axes[1].axhspan(-1.96 / np.sqrt(len(ordered)), 1.96 / np.sqrt(len(ordered)), color="0.85")
    label(axes[1], "Their autocorrelation", "Lag (steps)")
    return axes


def likeness(fit: Fit | checks.Likeness, *, into: Into = None) -> np.ndarray:
    """Observed against simulated time shares, bout lengths, trip lengths and ranges."""
    check = checks.likeness(fit) if isinstance(fit, Fit) else fit
    axes, model = panels(into, 4, columns=2, height=2.7), check.simulation.model
    trips = {
        "observed": model.observed.query("complete"),
        "simulated": check.simulation.trips.query("outcome == 'returned'"),
    }
    factor, unit = (24, "hours") if model.observed["duration_days"].median() < 2 else (1, "days")
    for i, (source, colour) in enumerate((("observed", "0.2"), ("simulated", COLOURS[0]))):
        bouts = check.bouts[check.bouts["source"] == source].groupby("state")["days"]
        x = np.arange(len(model.states)) + 0.4 * i - 0.2
        axes[0].bar(x, (100 * bouts.sum() / bouts.sum().sum()).reindex(model.states), 0.38, color=colour, label=source)
        low, middle, high = (factor * bouts.quantile(q).reindex(model.states) for q in (0.1, 0.5, 0.9))
        axes[1].vlines(x, low, high, color=colour)
        axes[1].plot(x, middle, "o", color=colour)
        for ax, values in zip(
            axes[2:], (factor * trips[source]["duration_days"], trips[source]["range_km"]), strict=True
        ):
            if len(values):
                ax.ecdf(values, color=colour)
    for ax in axes[:2]:
        ax.set_xticks(range(len(model.states)), model.states)
    label(axes[0], "Time in each decoded state", y="%")
    label(axes[1], "Decoded bouts: median, 10% to 90%", y=unit.capitalize())
    label(axes[2], "Length of complete trips", unit.capitalize(), "Share no longer")
    label(axes[3], "Range of complete trips", "km", "Share no farther")
    legend(axes[0])
    return axes


def records(prepared: Prepared, animals: list[str] | None = None, *, into: Into = None) -> np.ndarray:
    """Each animal's distance from the colony: raw fixes in grey, outliers as crosses and filtered trips in colour."""
    raw = (
        prepared.audit[prepared.audit["reason"] != "not selected"]
        .dropna(subset=["animal_id", "time", "lon", "lat"])
        .groupby("animal_id")
    )
    names, filtered = animals or list(raw.groups)[:MOST_ANIMALS], dict(list(prepared.tracks.groupby("animal_id")))
    axes = panels(into, len(names), height=2.0)
    for ax, name in zip(axes, names, strict=True):
        fixes = raw.get_group(name)
        fixes = fixes.iloc[:: len(fixes) // 5000 + 1]
        km, wild = distance_km(*prepared.colony, fixes["lon"], fixes["lat"]), fixes["reason"] == "too fast"
        ax.plot(fixes["time"][~wild], km[~wild], ".", ms=2.5, mew=0, color="0.55")
        ax.plot(fixes["time"][wild], km[wild].clip(upper=1.1 * km[~wild].max()), "x", ms=3, mew=0.5, color="k")
        if name in filtered:
            track = filtered[name].iloc[:: len(filtered[name]) // 5000 + 1]
            km, odd = distance_km(*prepared.colony, track["lon"], track["lat"]), track["trip_id"].factorize()[0] % 2
            for parity in (0, 1):
                ax.plot(track["time"], km.where(odd == parity), lw=1, color=COLOURS[parity])
        label(ax, name, y="km")
        date_axis(ax, years=True)
    return axes


def partial_sums(classified: Classified, animals: list[str] | None = None, *, into: Into = None) -> np.ndarray:
    """For each animal, the sum (or another method's index) with its turning points, beside its track."""
    from haulout.scenarios.plots.atlas import View

    names = animals or list(classified.animals["animal_id"][:24])
    axes = panels(into, 2 * len(names), columns=2, height=2.6).reshape(-1, 2)
    for (left, right), name in zip(axes, names, strict=True):
        rows = classified.modes[classified.modes["animal_id"] == name]
        turning, rows = rows.dropna(subset="turning_point"), rows.iloc[:: len(rows) // 5000 + 1]
        x, y = View.around(
            rows["lon"].to_numpy(), rows["lat"].to_numpy(), (rows["lon"].iloc[0], rows["lat"].iloc[0])
        ).project(rows["lon"], rows["lat"])
        left.plot(rows["time"], rows["index"], color="0.4", lw=0.8)
        right.plot(x, y, color="0.75", lw=0.6)
        for (mode, colour), event in zip(
            palette(["intensive", "extensive"]).items(), ("entering", "leaving"), strict=True
        ):
            points = turning[turning["turning_point"] == f"{event} intensive"]
            left.plot(points["time"], points["index"], "o", ms=3.5, color=colour)
            right.plot(x[rows["mode"] == mode], y[rows["mode"] == mode], ".", ms=3, mew=0, color=colour, label=mode)
        label(
            left,
            name + (": no transitions found" if turning.empty else ""),
            y="Partial sum" if len(classified.sensitivity) else "Index",
        )
        label(right, x="km east of the first fix", y="km north")
        right.set_aspect("equal", "datalim")
        date_axis(left, years=True)
    legend(axes[0, 1], markerscale=3)
    return axes


def sensitivity(classified: Classified, *, into: Into = None) -> np.ndarray:
    """How the number of bouts and the share of intensive search depend on epsilon."""
    axes, table = panels(into, 2), classified.sensitivity
    for ax, column, title in zip(
        axes, ("bouts", "intensive_share"), ("Bouts", "Share of steps in intensive search"), strict=True
    ):
        ax.plot(np.log(table["epsilon"]), table[column], "o-", color=COLOURS[0])
        ax.axvline(np.log(classified.settings["epsilon"]), color="k", lw=0.8)
        ax.set_xticks(np.log(table["epsilon"]), table["epsilon"])
        label(ax, title, "Epsilon (steps); the line marks the one used")
    return axes
