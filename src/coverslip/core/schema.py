"""The base of everything that is read from a settings file."""

from pydantic import BaseModel, ConfigDict


class Schema(BaseModel):
    """Immutable, and strict about keys so that a misspelt one is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
