"""Charts that check a fit."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from haulout.inference.fitting.fit import Fit
from haulout.inference.fitting.reporting.estimates import Z_95
from haulout.scenarios.charts.colours import BLACK, DARK_GREY, GREY, LIGHT_GREY, palette
from haulout.scenarios.charts.marks import Axis, Band, Bars, Chart, Intervals, Line, Mark, Panel, Points
from haulout.scenarios.charts.series import SOURCE_COLOURS, time_unit, trip_panels
from haulout.scenarios.validation.trip_check import TripCheck
from haulout.simulator.results.trip_samples import observed_trips, simulated_trips

BINS = 40  # of a histogram
HEADROOM = 1.25  # above its tallest bar
CURVE_POINTS = 200
LONGEST_STEP_QUANTILE = 0.998  # A few long steps would squeeze the rest to the left.
MOST_AVERAGED = 300  # rows over which a state's density is averaged
QQ_POINTS = 300
LAGS = 30
SOURCE_OFFSETS = {"observed": -0.2, "simulated": 0.2}


def densities(fit: Fit) -> Chart:
    steps = fit.states["step_km"].where(fit.states["step_km"] > 0)
    turns = fit.states["turn"]
    km = np.linspace(0, steps.quantile(LONGEST_STEP_QUANTILE), CURVE_POINTS + 1)[1:]
    radians = np.linspace(-np.pi, np.pi, CURVE_POINTS)
    parts = fit.model.parts
    mean_km = fit.mean_steps
    pulls = fit.heading_pulls

    def of_steps(state: int, rows: np.ndarray) -> np.ndarray:
        return parts.step_lengths.density(fit.model.coefficients, state, mean_km[state, rows], km)

    def of_turns(state: int, rows: np.ndarray) -> np.ndarray:
        return parts.headings.density(pulls[:, state, rows], radians - turns.to_numpy()[rows, None])

    panels = [
        _mixture("Step length (km)", steps, fit.states["state"], km, of_steps),
        _mixture("Turn (radians, anticlockwise)", turns, fit.states["state"], radians, of_turns),
    ]
    caption = (
        "The grey bars are the observed steps and turns, and each curve is a state's part of them. In a good fit, the "
        "dashed sum of the curves follows the tops of the bars."
    )
    return Chart(panels, caption, columns=2)


def _mixture(
    label: str, values: pd.Series, states: pd.Series, x: np.ndarray, density: Callable[[int, np.ndarray], np.ndarray]
) -> Panel:
    """`density` gives a state's curve in each of some rows. It is averaged over the rows decoded as that state."""
    count = max(values.count(), 1)
    counts, edges = np.histogram(values.dropna(), BINS, (min(x[0], 0), x[-1]))
    width = edges[1] - edges[0]
    heights = counts / count / width
    marks: list[Mark] = [Bars(edges[:-1] + width / 2, heights, width, colour=LIGHT_GREY)]
    total = np.zeros(len(x))
    for number, (state, colour) in enumerate(palette(states.cat.categories).items()):
        rows = np.flatnonzero((states == state) & values.notna())
        curves = density(number, rows[:: len(rows) // MOST_AVERAGED + 1])
        curve = len(rows) / count * curves.sum(axis=0) / max(len(curves), 1)
        marks.append(Line(x, curve, colour=colour, name=state))
        total += curve
    marks.append(Line(x, total, dash="dashed", width=1, colour=BLACK, name="all"))
    return Panel(marks, Axis(label), Axis("Density", (0, HEADROOM * heights.max() or 1)))


def bouts(fit: Fit) -> Chart:
    model = fit.model
    per_day, unit = time_unit(model) if model.trips else (1, "Steps")
    panels = []
    for state in (name for name, state in model.spec.states.items() if state.to):
        rows = fit.bout_survival[fit.bout_survival["state"] == state]
        length = np.append(0, rows["steps"] * model.step * per_day)
        colours = {"observed": DARK_GREY, "fitted": palette(model.states)[state]}
        marks = [
            Line(length, np.append(1, rows[name]), stepped=True, colour=colours[name], name=name) for name in colours
        ]
        panels.append(Panel(marks, Axis(unit), Axis("Share that last longer", (0, 1.02)), f"Bouts of {state}"))
    return Chart(panels, "How long bouts last. Where the two curves part, try making that state semi-Markov.")


def residuals(fit: Fit) -> Chart:
    ordered = np.sort(fit.states["step_residual"].dropna())
    # Evenly spaced on the normal scale, which thins the middle and keeps the tails.
    ranks = np.unique(np.rint((len(ordered) - 1) * special.ndtr(np.linspace(-6, 6, QQ_POINTS))).astype(int))
    expected = special.ndtri((ranks + 0.5) / len(ordered))
    quantiles = [Line(expected, expected, width=0.8, colour=BLACK), Points(expected, ordered[ranks], size=3)]

    lags = np.arange(1, LAGS + 1)
    by_chance = np.full(2, Z_95 / np.sqrt(len(ordered)))
    correlations = [
        Band([0, LAGS + 1], -by_chance, by_chance, colour=GREY),
        Bars(lags, [fit.autocorrelation(lag) for lag in lags.tolist()], width=0.4),
    ]
    panels = [
        Panel(quantiles, Axis("Normal quantile"), Axis("Observed quantile"), "Step pseudo-residuals"),
        Panel(correlations, Axis("Lag (steps)"), title="Their autocorrelation"),
    ]
    return Chart(panels, "If the model were exact, the points would follow the line and the bars stay in the band.", 2)


def likeness(check: TripCheck) -> Chart:
    model = check.simulation.model
    per_day, unit = time_unit(model)
    shares = []
    lengths = []
    for source, colour in SOURCE_COLOURS.items():
        days = check.bouts[check.bouts["source"] == source].groupby("state")["days"]
        x = np.arange(len(model.states)) + SOURCE_OFFSETS[source]
        percent = (100 * days.sum() / days.sum().sum()).reindex(model.states)
        middle, low, high = (per_day * days.quantile(level).reindex(model.states) for level in (0.5, 0.1, 0.9))
        shares.append(Bars(x, percent, width=0.38, colour=colour, name=source))
        lengths.append(Intervals(x, middle, low, high, upright=True, colour=colour, name=source))
    states = Axis.of_columns(range(len(model.states)), model.states)
    trips = {"observed": observed_trips(model), "simulated": simulated_trips(check.simulation.runs[0])}
    panels = [
        Panel(shares, states, Axis("%"), "Time in each decoded state"),
        Panel(lengths, states, Axis(unit), "Decoded bouts: median, 10% to 90%"),
        *trip_panels(trips, model),
    ]
    caption = "Observed against simulated trips, both decoded with the fitted model. In a good fit the two are close."
    return Chart(panels, caption, columns=2, height=2.7)
