"""Learning curves, as a table and as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from coverslip.files.tables import write_table

FILES = ("curves.csv", "curves.png")


def write_curves(rows: list[dict[str, float]], folder: Path) -> None:
    names = list(rows[0])
    write_table(folder / FILES[0], names, ([round(row[name], 4) for name in names] for row in rows))
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    losses, quality = figure.subplots(1, 2)
    for name in names[1:]:
        axes = losses if name.endswith("loss") else quality
        axes.plot([row["epoch"] for row in rows], [row[name] for row in rows], marker=".", label=name)
    for axes, title in (losses, "Training"), (quality, "Validation"):
        axes.set(title=title, xlabel="epoch")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(folder / FILES[1], dpi=100, metadata={"Software": None})
