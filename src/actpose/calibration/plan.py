"""The rig and the person's path, drawn for the terminal or as a picture."""

from pathlib import Path

import numpy as np

from actpose.calibration.findings import Estimate

_COLUMNS, _ROWS = 48, 14
_ARROWS = ">/^\\</v\\"


def plan_text(report: Estimate) -> str:
    """From above, with x to the right and y up. A character is twice as high as it is wide."""
    centres = np.array([own.corrected.centre[:2] for own in report.cameras.values()])
    is_near = np.linalg.norm(report.path[:, :2] - centres.mean(axis=0), axis=1) < 3 * np.ptp(centres, axis=0).max()
    path = report.path[is_near, :2]
    places = np.vstack([centres, path, np.zeros(2)])
    low, extent = places.min(axis=0), np.ptp(places, axis=0)
    cell = max(extent[0] / _COLUMNS, extent[1] / _ROWS / 2, 1e-9) * np.array([1, 2])
    marks = [(point, ".") for point in path] + [(np.zeros(2), "+")]
    for own in report.cameras.values():
        heading = np.arctan2(own.corrected.rotation[1, 2], own.corrected.rotation[0, 2])
        marks.append(
            (own.corrected.centre[:2], f"{_ARROWS[round(heading / (np.pi / 4)) % 8]}{own.corrected.name[-12:]}")
        )
    rows = [[" "] * (_COLUMNS + 14) for _ in range(round(extent[1] / cell[1]) + 1)]
    for place, text in marks:
        column, row = np.rint((place - low) / cell).astype(int)
        rows[row][column : column + len(text)] = text
    legend = f"From above, {extent[0]:.1f} by {extent[1]:.1f} m. + is the origin, and dots are the person's path."
    return "\n".join([legend, *("  " + "".join(row).rstrip() for row in reversed(rows))])


def save_plan(report: Estimate, path: Path) -> None:
    """From above and from the side. A camera at fault is red."""
    from matplotlib.figure import Figure

    at_fault = {fault.camera for fault in report.faults}
    figure = Figure(figsize=(11, 5), layout="constrained")
    for axes, title, shown in zip(figure.subplots(1, 2), ("From above", "From the side"), ([0, 1], [0, 2])):
        axes.plot(*report.path[:, shown].T, ".", color="0.6", markersize=3, label="the people's path")
        for own in report.cameras.values():
            colour, centre = "tab:red" if own.given.name in at_fault else "tab:blue", own.corrected.centre[shown]
            axes.plot(*own.corrected.pyramid(0.5)[:, shown].T, color=colour, linewidth=1)
            axes.annotate(
                own.corrected.name, centre, (4, 6), textcoords="offset points", color=colour, parse_math=False
            )
        if shown[1] == 2:
            axes.axhline(0, color="0.3", linewidth=1, label="the floor")
        axes.set(title=title, xlabel="x (m)", ylabel=f"{'xyz'[shown[1]]} (m)")
        axes.set_aspect("equal", adjustable="datalim")
        axes.legend(loc="best", frameon=False)
    figure.savefig(path, dpi=110)
