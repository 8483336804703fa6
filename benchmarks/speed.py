"""Words a second from raw text for each back end, with the time split by stage.

python benchmarks/speed.py CORPUS.jsonl
"""

import argparse
import time
from collections import Counter

import headcoref
from headcoref.corpora import read_documents


def sample(path: str, words: int) -> list[str]:
    texts = []
    for document in read_documents(path):
        texts.append(document.text)
        words -= len(document.text.split())
        if words <= 0:
            break
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--words", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    texts = sample(arguments.corpus, arguments.words)
    words = sum(len(text.split()) for text in texts)
    systems = {backend: headcoref.load(backend=backend, device="cpu") for backend in ("torch", "onnx")}
    best = dict.fromkeys(systems, float("inf"))
    for _ in range(arguments.rounds):
        for name, coref in systems.items():
            coref(texts[:4])
            started = time.perf_counter()
            coref(texts)
            best[name] = min(best[name], time.perf_counter() - started)
    for name, coref in systems.items():
        stages = Counter(coref.resolver.stopwatch.seconds) + coref.resolver.scorer.stopwatch.seconds  # type: ignore[attr-defined]
        split = ", ".join(f"{stage} {seconds / stages.total():.0%}" for stage, seconds in stages.items())
        print(f"{name:6}{words / best[name]:7.0f} words/s {best['torch'] / best[name]:5.2f}x  {split}")


if __name__ == "__main__":
    main()
