"""Words a second from raw text: ours and, taking turns with it, the bare encoder and whatever else is asked for."""

import argparse
import json
import time
from functools import partial
from statistics import median
from typing import Any

import rivals
from corpus import count_words, first_texts, short_texts

import headcoref

ROWS = {
    "one-core": "threads=1, with the time of each stage",
    "extras": "dropped, speakers and rewrite",
    "short": "--short-texts texts of 15 words, cut from the corpus",
    "torch": "plain torch on the CPU",
    "bert-coref": "an untrained pointer model and an untrained BERT-coref, on our encoder and in torch",
}
SHORT_WORDS = 15


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--device", default="cpu", help="cuda also times padding on the host")
    parser.add_argument("--options", type=json.loads, default={}, help='for our calls, as JSON: {"dropped": true}')
    described = "; ".join(f"{name}: {meaning}" for name, meaning in ROWS.items())
    parser.add_argument("--with", dest="rows", nargs="+", choices=ROWS, default=[], help=described)
    parser.add_argument("--fastcoref", metavar="PYTHON", help="the Python of an environment that has fastcoref")
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="CHECKOUT[=MODEL]",
        help="take turns with a checkout's code, and its bundled model or another; repeat it for more",
    )
    parser.add_argument("--words", type=int, default=10_000, help="whole documents are taken until they hold so many")
    parser.add_argument("--short-texts", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    return parser.parse_args()


def systems(arguments: argparse.Namespace, texts: list[str]) -> dict[str, Any]:
    def load(device: str = arguments.device, **options: Any) -> Any:
        return headcoref.load(arguments.model, device=device, **arguments.options | options)

    if arguments.device == "cpu":
        ours = load(backend="onnx")
        runs = {"ours": ours, "bare encoder": rivals.bare_encoder(ours, texts)}
    else:
        ours = load()
        runs = {"ours": ours, "padding on the host": rivals.padding_on_the_host(ours)}
    if "one-core" in arguments.rows:
        runs["one core"] = load(threads=1)
    if "extras" in arguments.rows:
        runs["with extras"] = partial(ours, dropped=True, speakers=True, rewrite=True)
    if "short" in arguments.rows:
        runs["short texts"] = load()
    if "torch" in arguments.rows:
        runs["plain torch"] = load("cpu", backend="torch")
    if "bert-coref" in arguments.rows:
        runs |= rivals.pointer_and_ranker(ours)
    if arguments.fastcoref:
        runs["fastcoref"] = rivals.in_worker(arguments.fastcoref, "fastcoref_worker.py")
    return runs | {name: rivals.other_checkout(name) for name in arguments.against}


def stage_shares(resolver: Any, seconds: float) -> str:
    stages = resolver.stopwatch.seconds + resolver.scorer.stopwatch.seconds
    stages["the rest"] = seconds - stages.total()
    return ", ".join(f"{stage} {spent / seconds:.0%}" for stage, spent in stages.most_common())


def main() -> None:
    arguments = parse_arguments()
    texts = first_texts(arguments.corpus, arguments.words)
    runs = systems(arguments, texts)
    inputs = dict.fromkeys(runs, texts) | {"short texts": short_texts(texts, arguments.short_texts, SHORT_WORDS)}
    for run in runs.values():
        run([text[:5000] for text in texts[:20]])
    # Only where stages take turns do their times add up.
    staged = {name: runs[name].resolver for name in ("one core", "plain torch") if name in runs}
    for resolver in staged.values():
        resolver.stopwatch.seconds.clear()
        resolver.scorer.stopwatch.seconds.clear()

    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(arguments.rounds):
        for name, run in runs.items():
            started = time.perf_counter()
            run(inputs[name])
            times[name].append(time.perf_counter() - started)
    rates = {name: count_words(inputs[name]) / median(seconds) for name, seconds in times.items()}
    ours = runs["ours"]
    print(f"{count_words(texts)} words in {len(texts)} documents, on {ours.device} with {ours.resolver.threads} cores")
    for name, rate in rates.items():
        print(f"{name:{max(map(len, runs))}} {rate:7.0f} words/s   ours is {rates['ours'] / rate:.2f} times as fast")
    if "bare encoder" in runs:
        print(f"Time outside the encoder: {1 - rates['ours'] / rates['bare encoder']:.0%}")
    for name, resolver in staged.items():
        print(f"Stages of {name}: {stage_shares(resolver, sum(times[name]))}")
    if "pointer" in runs:
        print(f"The pointer model is {rates['pointer'] / rates['BERT-coref']:.2f} times as fast as BERT-coref.")
    if arguments.fastcoref:
        print("fastcoref is its architecture (6 layers, width 768) with untrained weights and the XLM-R tokenizer.")


if __name__ == "__main__":
    main()
