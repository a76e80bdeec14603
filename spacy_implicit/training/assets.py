"""Fetches the public data that `project.yml` needs, and verifies it.

spaCy's own asset step prints a wrong checksum but carries on, and cannot pin a git commit.
"""

import hashlib
import io
import logging
import tempfile
import urllib.request
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..corpora import gum
from ..corpora.discogem import read_discogem
from ..errors import InputError
from ..files import fingerprint

logger = logging.getLogger(__name__)

GITHUB = "https://raw.githubusercontent.com"
GUM = "amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316"
DISCOGEM = "merelscholman/DiscoGeM/a3e217adb6cdbb696733d43b6c09753fabdf5524"
NLTK = "nltk/nltk_data/gh-pages/packages"
DIGESTS = {
    "gum": "83d1d9d49d94e73e",
    "discogem": "26dae5cb2125be08",
    "corpora/opinion_lexicon": (
        "sha256:7a5da68d53016c5d1fca38f7dd81844cff73466371f90968d1ef15c85b873193"
    ),
    "corpora/wordnet": "sha256:cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
    "corpora/verbnet3": "md5:60efc5ed90ab8a18ef4a436e4c39ffbf",
    "sentiment/vader_lexicon": "md5:8b3824e2c39b655dd225fb266c8bea53",
    "corpora/state_union": "md5:044f2d20c592b17a26ac0102111833c9",
}


def gather(paths: Iterable[Path], folder: Path) -> None:
    """Fetch each of `paths` that is missing from `folder`. Any other must exist already."""
    for path in paths:
        if path.exists():
            continue
        if path.parent.resolve() != folder.resolve() or path.name not in _FETCHERS:
            raise InputError(f"{path} does not exist. Check the path given in --vars.")
        logger.info("Fetching %s", path)
        folder.mkdir(parents=True, exist_ok=True)
        # Only a whole, verified copy takes the name.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _FETCHERS[path.name](Path(scratch, path.name))
            Path(scratch, path.name).rename(path)


def _download(address: str) -> bytes:
    try:
        with urllib.request.urlopen(f"{GITHUB}/{address}", timeout=60) as response:
            return bytes(response.read())
    except OSError as error:
        raise InputError(
            f"Cannot fetch {GITHUB}/{address} ({error}). Connect, or name a local copy with "
            "--vars.data=DIR."
        ) from error


def _download_files(repository: str, names: Iterable[str], folder: Path) -> None:
    def save(name: str) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_download(f"{repository}/{name}"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, names))


def _verify(name: str, found: str) -> None:
    if found != DIGESTS[name]:
        raise InputError(
            f"The download of {name} has the digest {found}, not {DIGESTS[name]}. Try again, "
            "or use a local copy."
        )


def _gum_files(folder: Path) -> list[str]:
    """The standard splits only: GENTLE is left for outside evaluation, and Reddit is masked."""
    splits = gum.read_splits(folder)
    names = sorted(name for name in splits if splits[name] != "test2" and "_reddit_" not in name)
    return [
        path for name in names for path in (f"dep/{name}.conllu", f"{gum.GOLD.as_posix()}/{name}")
    ]


def gum_digest(folder: Path) -> str:
    return fingerprint(*(folder / name for name in _gum_files(folder)))


def _gum(folder: Path) -> None:
    _download_files(GUM, ["splits.md", "LICENSE.txt"], folder)
    _download_files(GUM, _gum_files(folder), folder)
    _verify("gum", gum_digest(folder))


def discogem_digest(folder: Path) -> str:
    """Of the train and dev rows' ids and senses, so a copy without the test rows has it too."""
    pairs = [pair for pair in read_discogem(folder, Counter()) if pair.split != "test"]
    return fingerprint(
        *sorted(f"{pair.source['itemid']} {pair.split} {pair.senses}" for pair in pairs)
    )


def _discogem(folder: Path) -> None:
    names = [
        f"DiscoGeM_corpus/DiscoGeMcorpus_{name}.csv"
        for name in ("annotations_nonwide", "datasplits")
    ]
    _download_files(DISCOGEM, names, folder)
    _verify("discogem", discogem_digest(folder))


def _nltk_package(name: str, folder: Path) -> None:
    data, algorithm = _download(f"{NLTK}/{name}.zip"), DIGESTS[name].partition(":")[0]
    _verify(name, f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}")
    zipfile.ZipFile(io.BytesIO(data)).extractall(folder)


def _nltk_data(folder: Path) -> None:
    for name in (
        "corpora/opinion_lexicon",
        "corpora/wordnet",
        "corpora/verbnet3",
        "sentiment/vader_lexicon",
    ):
        _nltk_package(name, folder / Path(name).parent)


def _raw(folder: Path) -> None:
    """A little public-domain prose: State of the Union addresses."""
    _nltk_package("corpora/state_union", folder)


_FETCHERS: dict[str, Callable[[Path], None]] = {
    "gum": _gum,
    "discogem": _discogem,
    "nltk_data": _nltk_data,
    "raw": _raw,
}
