"""Long runs of the command line, and ASO on a large sparse problem."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import texts

ASO = """
import numpy as np
from scipy import sparse
from spacy_implicit import ASOClassifier
rng, n, d = np.random.default_rng(0), 105_000, 50_000
words = (d ** rng.random((n, 60))).astype(int) - 1  # Zipf's law, 60 to a row
X = sparse.csr_array((np.ones(words.size), (np.arange(n).repeat(60), words.ravel())), (n, d)).sign()
hidden = X @ rng.normal(size=(d, 10))
hidden -= hidden.mean(0)
y, z = (hidden @ rng.normal(size=(10, k)) + 10 * rng.gumbel(size=(n, k)) for k in (4, 60))
model = ASOClassifier().fit(X[:5000], y[:5000].argmax(1), [(X[5000:], z[5000:].argmax(1))])
print(model.n_iter_, "rounds")
"""
# Linux's own figure: getrusage would count the parent's memory from before the fork.
PEAK = """
import atexit
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print("Peak kB:", status().split("VmHWM:")[1].split()[0]))
"""


def measure(name: str, code: str, *args: object) -> float:
    """Run Python as a user without torch would, and print its time and its largest process's
    memory.
    """
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-c", f"{texts.WITHOUT_TORCH}\n{PEAK}\n{code}", *map(str, args)]
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    print(
        f"{name}: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"status {status}",
        flush=True,
    )
    return seconds


def label(name: str, path: Path, *more: str) -> float:
    code = "from spacy_implicit.cli.main import main; sys.exit(main())"
    return measure(
        name, code, "label", path, "-o", path.with_name("out.jsonl"), "--overwrite", *more
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "raw", type=Path, help="a folder with a .jsonl.gz file of documents for each genre"
    )
    parser.add_argument("--only", nargs="+", default=["aso", "cores", "memory", "novel"])
    args = parser.parse_args()
    genres = texts.paragraphs(args.raw, 2)
    if "aso" in args.only:
        measure("ASO, 100,000 auxiliary rows in 60 tasks", ASO)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "in.jsonl")
        if "cores" in args.only:
            texts.write_jsonl(path, texts.articles(genres, 300_000))
            one, two = (
                label(f"300,000 words, --n-process {n}", path, "--n-process", n) for n in "12"
            )
            print(f"Two processes are {one / two:.2f} times as fast.")
        if "memory" in args.only:
            # Short, to be quick. Each has a word of its own, to make the vocabulary grow.
            starts = [" ".join(p.split()[:7]) for found in genres.values() for p in found]
            for n in (10_000, 100_000):
                own = zip(range(n), itertools.cycle(starts))
                label(
                    f"{n:,} documents",
                    texts.write_jsonl(
                        path, [f"{start} x{i}y." + " We left." * (i % 10 == 0) for i, start in own]
                    ),
                )
        if "novel" in args.only:
            text = texts.novel(genres, 220_000)
            label(f"A novel of {len(text):,} characters", texts.write_jsonl(path, [text]))
            rows = [
                json.loads(line) for line in path.with_name("out.jsonl").read_bytes().splitlines()
            ]
            print(
                "Offsets right:",
                all(text[row["arg2_start"] : row["arg2_end"]] == row["arg2"] for row in rows),
            )


if __name__ == "__main__":
    main()
