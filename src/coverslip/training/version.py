"""Which code makes a model. The package's version number does not tell, in a checkout."""

import functools
import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_NOT_USED_IN_TRAINING = {"cases", "cli", "report", "review"}


@functools.cache
def code_digest() -> str:
    """It changes with any source file that training may run."""
    digest = hashlib.sha256()
    for file in sorted(_PACKAGE.rglob("*.py")):
        if file.relative_to(_PACKAGE).parts[0] not in _NOT_USED_IN_TRAINING:
            digest.update(file.read_bytes())
    return digest.hexdigest()
