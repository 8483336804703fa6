"""Words a second from raw text: ours, plain torch, the bare encoder and, in turns, other checkouts and fastcoref."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from corpus import count_words, first_texts

import headcoref
from headcoref_core.text.analysis import Passage


def bare_encoder(coref: Any, texts: list[str]) -> Callable[[], object]:
    """Only the int8 encoder, on windows that are already cut: the limit for everything around it."""
    backend = coref.resolver.scorer
    layouts = coref.resolver.lay_out([Passage(text) for text in texts])
    windows = [w for layout in layouts for block in layout.blocks for w in backend.cutter(layout, block).windows]

    def run() -> None:
        with ThreadPoolExecutor(backend.threads) as pool:
            list(pool.map(backend.encode, windows))

    return run


def in_worker(python: str, script: str, texts: list[str], *arguments: str, **variables: str) -> Callable[[], object]:
    """Another process, which answers each line of texts with a line."""
    command = [python, str(Path(__file__).with_name(script)), *arguments]
    worker: Any = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={**os.environ, **variables}
    )

    def run(texts: list[str] = texts) -> None:
        print(json.dumps(texts), file=worker.stdin, flush=True)
        if not worker.stdout.readline():
            raise SystemExit(f"{script} stopped; its error is above.")

    run(texts[:2])
    return run


def stage_shares(coref: Any, seconds: float) -> str:
    """The back end's stages run side by side, so they share out the time that the others leave."""
    outer, inner = coref.resolver.stopwatch.seconds, coref.resolver.scorer.stopwatch.seconds
    left = (seconds - outer.total()) / inner.total()
    stages = Counter({**outer, **{stage: spent * left for stage, spent in inner.items()}})
    return ", ".join(f"{stage} {spent / seconds:.0%}" for stage, spent in stages.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--fastcoref", metavar="PYTHON", help="the Python of an environment that has fastcoref")
    parser.add_argument("--options", type=json.loads, default={}, help='for our calls, as JSON: {"dropped": true}')
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="CHECKOUT[=MODEL]",
        help="take turns with a checkout's code, and its bundled model or another; repeat it for more",
    )
    parser.add_argument("--words", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    texts = first_texts(arguments.corpus, arguments.words)
    ours, plain = (
        headcoref.load(arguments.model, backend=backend, device="cpu", **arguments.options)
        for backend in ("onnx", "torch")
    )
    runs = {"ours": lambda: ours(texts), "plain torch": lambda: plain(texts), "bare encoder": bare_encoder(ours, texts)}
    if arguments.fastcoref:
        runs["fastcoref"] = in_worker(arguments.fastcoref, "fastcoref_worker.py", texts)
    for other in arguments.against:
        checkout, _, model = other.partition("=")
        if not Path(checkout, "headcoref").is_dir():
            parser.error(f"{checkout} is not a checkout of headcoref")
        runs[other] = in_worker(sys.executable, "checkout_worker.py", texts, model or "bundled", PYTHONPATH=checkout)
    for coref in (ours, plain):
        coref(texts[:4])
        for timed in (coref.resolver, coref.resolver.scorer):
            timed.stopwatch.seconds.clear()  # type: ignore[union-attr]

    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(arguments.rounds):
        for name, run in runs.items():
            started = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - started)
    typical = {name: median(seconds) for name, seconds in times.items()}
    print(f"{count_words(texts)} words in {len(texts)} documents, {ours.resolver.threads} cores")
    for name, seconds in typical.items():
        rate, ratio = count_words(texts) / seconds, seconds / typical["ours"]
        print(f"{name:{max(map(len, runs))}} {rate:7.0f} words/s   ours is {ratio:.2f} times as fast")
    print(f"Time outside the encoder: {1 - typical['bare encoder'] / typical['ours']:.0%}")
    for name, coref in (("ours", ours), ("plain torch", plain)):
        print(f"Stages of {name}: {stage_shares(coref, sum(times[name]))}")
    if arguments.fastcoref:
        print("fastcoref is its architecture (6 layers, width 768) with untrained weights and the XLM-R tokenizer.")


if __name__ == "__main__":
    main()
