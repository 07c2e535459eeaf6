"""TOML files that a user writes."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.core.schema import Schema
from coverslip.files.reading import read_text, too_deep

Settings = TypeVar("Settings", bound=Schema)


def read_settings(path: Path, schema: type[Settings]) -> Settings:
    try:
        return schema.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        remedy = 'A text needs straight quotes, as in name = "Lab", and a path needs / in place of \\.'
        raise CoverslipError(f"{path} is not valid TOML: {error}. {remedy}") from error
    except RecursionError as error:
        raise too_deep(path) from error
    except ValidationError as error:
        raise CoverslipError(f"{path} has a mistake. {mistakes_by_key(error)}.") from error
