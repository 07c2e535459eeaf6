"""Where a pretrained network comes from, and why it could not be had."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import URLError

from huggingface_hub import errors, hf_hub_download

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import read_json

HUB = "huggingface.co"
_CONFIG = "config.json"
_OFFLINE = (errors.LocalEntryNotFoundError, ConnectionError, TimeoutError, URLError)


@dataclass(frozen=True)
class Repository:
    """A network's `config.json` and weights, on the hub or in a folder."""

    place: str  # OWNER/NAME, or the folder's path
    is_folder: bool

    @classmethod
    def named(cls, name: str, weights: str) -> "Repository":
        """`weights` may be the folder that holds a copy of a network on the hub."""
        if folder := folder_named(name):
            return cls(str(folder), is_folder=True)
        place = name.removeprefix("hf-hub:")
        if place.count("/") != 1 or place.startswith(("/", ".", "~", "local-dir:")):
            raise CoverslipError(
                f'There is no backbone "{name}". Give a name from timm, such as resnet18.a1_in1k; one from {HUB}, '
                "such as facebook/dinov2-small; or the path of a folder."
            )
        if weights in ("hub", "random"):
            return cls(place, is_folder=False)
        return cls(str(weights_file(weights, place).parent), is_folder=True)

    def config(self) -> dict[str, Any]:
        if self.is_folder:
            file = Path(self.place) / _CONFIG
            if not file.is_file():
                raise CoverslipError(f"{self.place} has no {_CONFIG}. Download it from beside the network's weights.")
        else:
            try:
                file = Path(hf_hub_download(self.place, _CONFIG))
            except Exception as error:  # its client has errors of many kinds
                raise unavailable(self.place, HUB, error) from error
        config = read_json(file)
        if not isinstance(config, dict) or not {"architecture", "model_type"} & config.keys():
            raise CoverslipError(f"The {_CONFIG} of {self.place} is neither timm's nor transformers'.")
        return config


def folder_named(name: str) -> Path | None:
    folder = Path(name.removeprefix("local-dir:")).expanduser()
    return folder if name and folder.is_dir() else None


def weights_file(weights: str, name: str) -> Path:
    """`weights` is a safetensors file, a folder that holds one, or a folder with such a folder for each `name`."""
    folder = Path(weights)
    for place in folder / name / "model.safetensors", folder / "model.safetensors", folder:
        if place.suffix == ".safetensors" and place.is_file():
            return place
    raise CoverslipError(f'{weights} is not a safetensors file, nor holds one. Set weights to one, "hub" or "random".')


def unavailable(name: str, hub: str, error: BaseException) -> CoverslipError:
    """Libraries wrap the error that tells the cause in their own, so the whole chain is looked through."""
    causes = list(_chain(error))

    def first(*kinds: type[BaseException]) -> Any:
        return next((cause for cause in causes if isinstance(cause, kinds)), None)

    elsewhere = "download its files elsewhere and pass --set weights=FOLDER"
    if first(errors.GatedRepoError):
        cause = f"its makers restrict it. Accept their terms at {hub}/{name}, and log in with `hf auth login`"
    elif first(errors.RepositoryNotFoundError):
        cause = f"{hub} has no such model, or it is private. Check the name, or log in with `hf auth login`"
    elif first(errors.RemoteEntryNotFoundError):
        cause = f"{hub} does not have the files of such a network under that name. Check the name"
    elif refusal := first(errors.HfHubHTTPError):
        cause = f"{hub} answered with the status {refusal.response.status_code}. Check the name, or {elsewhere}"
    elif first(*_OFFLINE):
        cause = f"{hub} could not be reached. Connect once, or {elsewhere}"
    else:
        said = " ".join((str(error) or repr(error)).split())
        cause = f"{said[:300].rstrip('.')}. Check that its files are whole, and of that network"
    return CoverslipError(f"The pretrained network {name} could not be loaded: {cause}.")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
