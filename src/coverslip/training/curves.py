"""Learning curves, as a table and as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from coverslip.files.tables import write_table
from coverslip.inference.storage import CURVES


def write_curves(rows: list[dict[str, float]], folder: Path) -> None:
    """A row need not have every figure."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([round(row[name], 4) if name in row else "" for name in names] for row in rows)
    write_table(folder / CURVES[0], names, cells)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels: dict[str, list[str]] = {}
    for name in names[1:]:
        panels.setdefault("Losses" if name.endswith("loss") else "Validation", []).append(name)
    for axes, (title, shown) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        colours: dict[str, str] = {}
        for name in shown:
            points = [(row["epoch"], row[name]) for row in rows if name in row]
            twin = name.removeprefix("validation ")
            if twin in colours:  # a validation loss is drawn like its training loss, but dashed
                axes.plot(*zip(*points, strict=True), marker=".", linestyle="--", color=colours[twin])
                axes.set_ylabel("training (solid) and validation (dashed)")
            else:
                [line] = axes.plot(*zip(*points, strict=True), marker=".", label=name)
                colours[name] = line.get_color()
        axes.set(title=title, xlabel="epoch")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(folder / CURVES[1], dpi=100, metadata={"Software": None})
