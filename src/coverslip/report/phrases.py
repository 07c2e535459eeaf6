"""Small pieces of English, for the pages and messages that are not translated."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tags(names: tuple[str, ...]) -> dict[str, str]:
    """A short, distinct tag for each class, so that colour is never the only cue."""
    for length in range(3, 7):
        if len({name[:length] for name in names}) == len(names):
            return {name: name[:length] for name in names}
    return {name: name for name in names}
