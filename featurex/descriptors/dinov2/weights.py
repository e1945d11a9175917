"""The weights of DINOv2-small, from the Hugging Face hub or from a folder. No other code uses the internet."""

import hashlib
import logging
from functools import lru_cache
from pathlib import Path

from featurex.descriptors.dinov2.network import Network
from featurex.errors import InputError
from featurex.formats.files import read_bytes

log = logging.getLogger("featurex")
MODEL, FILE = "facebook/dinov2-small", "model.safetensors"
COMMIT = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_MEGABYTES = 88
_REMEDY = f"Save the file {FILE} of {MODEL} from the Hugging Face hub, and give its folder as `deep_model`."


@lru_cache(1)
def load_network(folder: Path | None = None) -> Network:
    """Load the weights from a folder, or else from the hub's cache, into which the first call downloads them.

    Only the file with the known checksum is accepted, so that features from any two computers can be compared.
    """
    from safetensors.numpy import load

    path = _from_hub() if folder is None else folder if folder.is_file() else folder / FILE
    if not path.is_file():
        raise InputError(f"There is no {FILE} in {folder}. {_REMEDY}")
    data = read_bytes(path, 10 * _MEGABYTES)
    if hashlib.sha256(data).hexdigest() != SHA256:
        remedy = _REMEDY if folder else f"Delete {path.resolve()}, and run the command again."
        raise InputError(
            f"{path} is damaged, or is not the weights of {MODEL}: its checksum differs. {remedy}"
        )
    return Network(load(data))


def _from_hub() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODEL, FILE, revision=COMMIT), str):
        return Path(cached)
    log.info("Downloading %s (%d MB) from the Hugging Face hub. It is needed only once.", MODEL, _MEGABYTES)
    try:
        return Path(hf_hub_download(MODEL, FILE, revision=COMMIT, token=False))
    # The hub passes on the errors of its HTTP and storage libraries, which have no other class in common.
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"The deep features need {MODEL}, which could not be downloaded ({cause}). Connect to the internet and "
            f"try again, or use another computer. {_REMEDY}"
        ) from error
