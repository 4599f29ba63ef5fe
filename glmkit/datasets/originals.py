"""Data sets that glmkit may not redistribute: where they live, and how they are checked."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from glmkit.errors import GlmkitError

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class RemoteFile:
    path: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


@dataclass(frozen=True)
class Original:
    source: str
    stand_in: str
    files: tuple[RemoteFile, ...]
    read: Callable[..., pd.DataFrame] = pd.read_csv


def _join_heatstroke(dispatches: Path, weather: Path) -> pd.DataFrame:
    days = pd.read_csv(dispatches).merge(pd.read_csv(weather), on=["Date", "Prefecture"])
    days["Date"] = pd.to_datetime(days["Date"], format="%d/%m/%Y")
    return days.astype({"Prefecture": "category"})


_ANALYTICS_EDGE = (
    "praveenvvstgy/15.071x-The-Analytics-Edge/965fade64770caf0b7a1f0c48e21560e04338631"
)
_HEATSTROKE = (
    "ucrdatacenter/projects/2ecce7efadc33e818df7c61ef48d26097b7982d4/SCIBIOM303/2025h1/data"
)
_WINE_SOURCE = "Ashenfelter, Ashmore and Lalonde (1995), Bordeaux prices and weather"

ORIGINALS = {
    "quality": Original(
        "MIT 15.071, The Analytics Edge: quality of care for diabetes patients",
        "quality_simulated",
        (
            RemoteFile(
                f"{_ANALYTICS_EDGE}/Unit-3/quality.csv",
                "4759b61ac0257c520770e751be3bcc8dd1dcdb89a79202768ba59dc643036d7d",
            ),
        ),
    ),
    "wine": Original(
        _WINE_SOURCE,
        "wine_simulated",
        (
            RemoteFile(
                f"{_ANALYTICS_EDGE}/Unit-2/wine.csv",
                "585a837ee1a6f0e1e0f71e7be375be6364ca0637ceb6c3d825b7e32adb3ac302",
            ),
        ),
    ),
    "wine_test": Original(
        _WINE_SOURCE,
        "wine_test_simulated",
        (
            RemoteFile(
                f"{_ANALYTICS_EDGE}/Unit-2/wine_test.csv",
                "43d933d0699981711c3ca63446027d0aa8ed129a044c2d5c0c16fced158f8bee",
            ),
        ),
    ),
    "exam": Original(
        "Andrew Ng's machine learning course: exam scores and admission",
        "exam_simulated",
        (
            RemoteFile(
                "zjm0325/logistics-regression/8d27717bf36cbc7d0150e525b74566c98ed9ba17"
                "/LogiReg_data.txt",
                "7ff87ec9b50099695d07660ade2b47657d53a2c09ee0285c801b70332bf699b2",
            ),
        ),
        partial(pd.read_csv, names=["exam1", "exam2", "admitted"]),
    ),
    "birthweight": Original(
        "Hosmer and Lemeshow's low birth weight data, as recoded in nfmcclure/tensorflow_cookbook",
        "birthweight_simulated",
        (
            RemoteFile(
                "nfmcclure/tensorflow_cookbook/d998edfe7df11177df2ea17814be7bd6193788c9"
                "/01_Introduction/07_Working_with_Data_Sources/birthweight_data/birthweight.dat",
                "e33e1e89a5494f7aad4c88a0eb002d2474998239dd53ba14c7ed2a8c95ccc978",
            ),
        ),
        partial(pd.read_csv, sep="\t"),
    ),
    "heatstroke": Original(
        "Heatstroke ambulance dispatches and weather in Japan, 2015–19, "
        "from ucrdatacenter/projects",
        "ambulance_simulated",
        (
            RemoteFile(
                f"{_HEATSTROKE}/HSAD.csv",
                "78a9927e02b3aed9bf71e0efdc05df2323de674ce0bdb2d4cd6cc31bf04f6850",
            ),
            RemoteFile(
                f"{_HEATSTROKE}/temperature.csv",
                "584c7f3ed3f34607929d8054118da89b3a59e865a29addc0b96af02ddd933ad8",
            ),
        ),
        _join_heatstroke,
    ),
}


def read_original(name: str) -> pd.DataFrame:
    original = ORIGINALS[name]
    try:
        paths = [_in_users_folder(file) or _cached_or_downloaded(file) for file in original.files]
    except GlmkitError as error:
        raise GlmkitError(
            f"Cannot load {name!r}: {error} "
            f"To go on without it, load the simulated stand-in {original.stand_in!r}."
        ) from error
    return original.read(*paths)


def _in_users_folder(file: RemoteFile) -> Path | None:
    folder = os.environ.get("GLMKIT_DATA")
    if not folder:
        return None
    path = Path(folder).expanduser() / file.name
    try:
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise GlmkitError(
            f"{path} cannot be read ({error.strerror}). GLMKIT_DATA must name a readable folder."
        ) from error
    if sha256 != file.sha256:
        raise GlmkitError(
            f"{path} differs from the published file: its SHA-256 is {sha256}, not {file.sha256}. "
            f"Replace it with {HOST}/{file.path}, or read your version with glmkit.read."
        )
    return path


def _cached_or_downloaded(file: RemoteFile) -> Path:
    import pooch

    url = f"{(os.environ.get('GLMKIT_MIRROR') or HOST).rstrip('/')}/{file.path}"
    cache = pooch.os_cache("glmkit")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    remedy = f"Put a copy of {file.name} in a folder, and set GLMKIT_DATA to that folder."
    try:
        return Path(pooch.retrieve(url, file.sha256, file.name, cache, downloader=downloader))
    except OSError as error:
        raise GlmkitError(
            f"{url} could not be downloaded to {cache} ({type(error).__name__}). {remedy}"
        ) from error
    except ValueError as error:
        raise GlmkitError(
            f"the download from {url} failed its SHA-256 check and was discarded. {remedy}"
        ) from error
