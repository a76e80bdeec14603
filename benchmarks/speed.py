"""Times every interface, and the RoBERTa-base peers, in one run on one thread.

Each case runs in a process of its own, so that its start-up and peak memory are its own too.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import texts

from spacy_implicit.reports.markdown import table

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1"
)
CASES = {
    "pipe": ["articles", "tweets", "novel"],
    "call": ["tweets"],
    "predict_pairs": ["articles"],
    "attributes": ["articles"],
    "render": ["articles"],
    "mine": ["articles"],
    **{
        f"label:{suffix}": ["articles"]
        for suffix in ("txt", "docx", "csv", "xlsx", "jsonl", "parquet", "spacy")
    },
    "train": ["articles"],
}
# Each system's case, and its input as a multiple of the small one. The slow ones get less.
PEERS = {
    "RoBERTa-base, 8-bit ONNX": ("onnx", 10),
    "RoBERTa-base, PyTorch": ("torch", 2),
    "accurate": ("accurate", 1),
}
REPEATS = 3


def run_case(case: str, documents: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "texts.json").write_text(json.dumps(documents))
        command = [sys.executable, str(Path(__file__).with_name("speed_cases.py")), case, folder]
        done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def compare_peers(articles: Callable[[int], list[str]], words: int) -> dict[str, float]:
    """Time each peer, and `fast` on the same text. Returns the pairs a second of each."""
    rates, rows = {}, []
    for name, (case, size) in PEERS.items():
        documents = articles(size * words)
        runs = [
            (run_case(case, documents), run_case("pipe", documents))
            for _ in range(REPEATS if case == "onnx" else 1)
        ]
        runs.sort(key=lambda run: run[0]["seconds"] / run[1]["seconds"])
        ratios = [theirs["seconds"] / ours["seconds"] for theirs, ours in runs]
        theirs, ours = runs[len(runs) // 2]
        rates[name], fast = (own["pairs"] / own["seconds"] for own in (theirs, ours))
        rates.setdefault("fast", fast)
        spread = f" ({ratios[0]:.1f} to {ratios[-1]:.1f})" if len(runs) > 1 else ""
        ratio = f"{fast / rates[name]:.1f}{spread}"
        rows.append(
            (name, ours["pairs"], rates[name], fast, ratio, theirs["first"], theirs["megabytes"])
        )
    header = ["System", "Pairs", "Pairs a second", "`fast`", "Ratio", "First result, s", "Peak MB"]
    print(table(header, rows), end="\n\n", flush=True)
    return rates


def cold_start(code: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", f"{texts.WITHOUT_TORCH}; nlp = spacy.blank('en'); {code}"],
            env=os.environ | ONE_THREAD,
            check=True,
        )
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "raw", type=Path, help="a folder with a .jsonl.gz file of documents for each genre"
    )
    parser.add_argument(
        "--words", type=int, default=3000, help="the small input; the large is ten times it"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=["peers", "start", *CASES])
    parser.add_argument(
        "--accuracy",
        type=json.loads,
        help='such as {"fast": 50, "accurate": 55, "peer": 52}, to plot',
    )
    args = parser.parse_args()
    genres = texts.paragraphs(args.raw, args.seed)
    inputs = {
        "articles": lambda words: texts.articles(genres, words),
        "tweets": lambda words: texts.tweets(genres, words),
        "novel": lambda words: [texts.novel(genres, words)],
    }
    if "peers" in args.only:
        rates = compare_peers(inputs["articles"], args.words)
        if args.accuracy:
            plot(rates, args.accuracy)
    if "start" in args.only:
        ours = cold_start("nlp.add_pipe('implicit_relation'); nlp('Prices rose. Demand fell.')")
        print(
            f"Cold start to first result: {ours:.2f} s, against "
            f"{cold_start(''):.2f} s for spacy.blank.\n"
        )
    rows = []
    for case in (case for case in CASES if case in args.only):
        for kind in CASES[case]:
            small, large = (run_case(case, inputs[kind](n * args.words)) for n in (1, 10))
            growth = large["seconds"] / small["seconds"] * 10 / (large["pairs"] / small["pairs"])
            rows.append(
                (
                    f"`{case}`",
                    kind,
                    large["pairs"],
                    *(round(r["pairs"] / r["seconds"]) for r in (small, large)),
                    growth,
                    large["megabytes"],
                )
            )
    print(
        table(
            [
                "Interface",
                "Text",
                "Pairs, large",
                "Pairs a second, small",
                "large",
                "Time at ten times the pairs",
                "Peak MB",
            ],
            rows,
        )
    )


def plot(rates: dict[str, float], accuracy: dict[str, float]) -> None:
    from spacy_implicit.reports.plots import draw_lines, figure

    with figure(Path("docs/images/accuracy-speed.png"), (5.5, 3.6)) as (axes,):
        points = {
            name: [(round(rate), accuracy.get(name, accuracy["peer"]))]
            for name, rate in rates.items()
        }
        draw_lines(
            axes,
            points,
            xscale="log",
            xlabel="Pairs a second, one thread",
            ylabel="Level-1 macro-F1 on dev",
        )


if __name__ == "__main__":
    main()
