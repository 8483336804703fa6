"""Time and peak memory against the length of one document, each length in a process of its own."""

import argparse
import json
import multiprocessing
import re
import time
from itertools import cycle, pairwise
from statistics import median
from typing import Any

from corpus import count_words, first_texts

import headcoref_core
from headcoref_core.memory import peak_memory

LENGTHS = (1_000, 10_000, 100_000, 1_000_000)
# A length is timed again until its runs have taken this long.
LEAST_SECONDS = 20


def joined(texts: list[str], words: int) -> str:
    """The texts in a row, from the top again if they run out, cut after that many words."""
    parts = []
    for text in cycle(texts):
        found = re.findall(r"\S+\s*", text)[:words]
        parts.append("".join(found))
        if not (words := words - len(found)):
            break
    return "\n".join(parts)


def measure(text: str, model: str | None, options: dict[str, Any]) -> tuple[float, float]:
    """The median time in seconds, and the process's peak memory in GB."""
    coref = headcoref_core.load(model, device="cpu", **options)
    coref(text[:5000])
    times: list[float] = []
    while sum(times) < LEAST_SECONDS and len(times) < 5:
        started = time.perf_counter()
        coref(text)
        times.append(time.perf_counter() - started)
    return median(times), peak_memory() or float("nan")


def plot(seconds: dict[int, float], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    lengths, rate = list(seconds), median(spent / words for words, spent in seconds.items())
    axes.loglog(lengths, [rate * words for words in lengths], "--", color="grey", label="linear")
    axes.loglog(lengths, list(seconds.values()), "o-", label="headcoref")
    axes.set(xlabel="Words in one document", ylabel="Seconds")
    axes.set_xticks(lengths, [f"{words:,}" for words in lengths])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="its documents are joined into one, and repeated if they are too few")
    parser.add_argument("--words", type=int, nargs="+", default=LENGTHS)
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--options", type=json.loads, default={}, help='for the calls, as JSON: {"dropped": true}')
    parser.add_argument("--plot", metavar="FILE.png", help="needs matplotlib")
    arguments = parser.parse_args()
    texts = first_texts(arguments.corpus, max(arguments.words))
    if not count_words(texts):
        parser.error(f"{arguments.corpus} has no words")
    seconds = {}
    for words in sorted(arguments.words):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds[words], memory = pool.apply(measure, (joined(texts, words), arguments.model, arguments.options))
        repeated = f", of which {count_words(texts)} come before it repeats" if count_words(texts) < words else ""
        print(f"{seconds[words]:7.2f} s {memory:5.2f} GB {words:8} words{repeated}", flush=True)
    for shorter, longer in pairwise(seconds):
        print(f"{longer} words take {seconds[longer] / seconds[shorter]:.1f} times as long as {shorter}.")
    if arguments.plot:
        plot(seconds, arguments.plot)


if __name__ == "__main__":
    main()
