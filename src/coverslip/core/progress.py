"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float, str], None]
"""Called with a stage's name, the fraction of it that is done, and a short remark."""


def silent(stage: str, fraction: float, remark: str) -> None:
    """The default `Progress`: shows nothing."""
