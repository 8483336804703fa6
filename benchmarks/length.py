"""Time and peak memory against the length of one document, each length in a process of its own."""

import argparse
import multiprocessing
import re
import time

from corpus import first_texts

import headcoref_core
from headcoref_core.memory import peak_memory

LENGTHS = (1_000, 3_000, 10_000, 30_000, 100_000)


def measure(corpus: str, words: int) -> tuple[float, float]:
    """The best time in seconds, and the process's peak memory in GB."""
    text = "".join(re.findall(r"\S+\s*", "\n".join(first_texts(corpus, words)))[:words])
    if len(text.split()) < words:
        raise ValueError(f"{corpus} has fewer than {words} words")
    coref = headcoref_core.load(device="cpu", dropped=True, speakers=True)
    coref(text[:5000])
    times = []
    for _ in range(2):
        started = time.perf_counter()
        coref(text)
        times.append(time.perf_counter() - started)
    return min(times), peak_memory() or float("nan")


def plot(seconds: list[float], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.loglog(LENGTHS, [seconds[2] * words / LENGTHS[2] for words in LENGTHS], "--", color="grey", label="linear")
    axes.loglog(LENGTHS, seconds, "o-", label="headcoref")
    axes.set(xlabel="Words in one document", ylabel="Seconds")
    axes.set_xticks(LENGTHS, [f"{words:,}" for words in LENGTHS])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="its documents are joined into one")
    parser.add_argument("--plot", metavar="FILE.png", help="needs matplotlib")
    arguments = parser.parse_args()
    seconds = []
    for words in LENGTHS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            spent, memory = pool.apply(measure, (arguments.corpus, words))
        seconds.append(spent)
        print(f"{words:7} words {spent:6.2f} s {memory:5.2f} GB")
    print(f"{LENGTHS[-1]} words take {seconds[-1] / seconds[2]:.1f} times as long as {LENGTHS[2]}.")
    if arguments.plot:
        plot(seconds, arguments.plot)


if __name__ == "__main__":
    main()
