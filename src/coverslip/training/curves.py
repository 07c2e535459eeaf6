"""Learning curves, as a table and as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from coverslip.files.tables import write_table

FILES = ("curves.csv", "curves.png")


def write_curves(rows: list[dict[str, float]], folder: Path) -> None:
    names = list(rows[0])
    write_table(folder / FILES[0], names, ([round(row[name], 4) for name in names] for row in rows))
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels: dict[str, list[str]] = {}
    for name in names[1:]:
        panels.setdefault("Losses" if name.endswith("loss") else "Validation", []).append(name)
    for axes, (title, shown) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for name in shown:
            axes.plot([row["epoch"] for row in rows], [row[name] for row in rows], marker=".", label=name)
        axes.set(title=title, xlabel="epoch")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(folder / FILES[1], dpi=100, metadata={"Software": None})
