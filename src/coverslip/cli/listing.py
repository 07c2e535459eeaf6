import coverslip
from coverslip.cli.terminal import say


def list_all() -> None:
    """List the built-in assays, models and recipes."""
    for heading, entries in coverslip.catalogue().items():
        say(heading)
        for name, lines in entries.items():
            for index, line in enumerate(filter(None, lines)):
                say(f"  {'' if index else name:21}{line}")
