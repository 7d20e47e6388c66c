"""The real tracks of Michelot et al. (2017)."""

from pathlib import Path

from haulout.errors import HauloutError
from haulout.options.declaring import known_keywords
from haulout.support.cache import cache_folder

URL = "https://raw.githubusercontent.com/bmcclintock/momentuHMM/e237e27ff8065200f42e447a61d94572d49601d3/vignettes/sesData.csv"
SHA256 = "9d47396bcff3417a2d4756032e794a76232a3ac3f6e6d2cb9d1c5f1aae829603"


@known_keywords
def download_kerguelen(folder: str | Path | None = None, *, url: str = URL) -> Path:
    """Download the tracks of 15 southern elephant seals from Kerguelen, whose colony is at 70,-49, and return the file.

    They are those of Michelot et al. (2017), from the R package momentuHMM; cite the paper if you use them. The file is
    checked against its hash and kept in `folder`, by default the cache. `url` may name a mirror.
    """
    import pooch

    folder = Path(folder or cache_folder() / "data")
    path = folder / "kerguelen_seals.csv"
    if path.exists() and pooch.file_hash(str(path)) != SHA256:
        raise HauloutError(
            f"{path} is not the published file, and will not be replaced. Move it, or choose another folder."
        )
    try:
        return Path(pooch.retrieve(url, f"sha256:{SHA256}", path.name, folder))
    except (OSError, ValueError) as error:
        raise HauloutError(f"The tracks could not be downloaded from {url}: {error}") from error
