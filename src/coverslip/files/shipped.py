"""Where the assays and models that come with coverslip lie. This imports nothing heavy, so that `list` is quick."""

from pathlib import Path

CARD = "card.json"
_PACKAGE = Path(__file__).parents[1]


def built_in_assays() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_PACKAGE / "assays").glob("*.toml"))}


def bundled_models() -> dict[str, Path]:
    return {card.parent.name: card.parent for card in sorted((_PACKAGE / "models").glob(f"*/{CARD}"))}
