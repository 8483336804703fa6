"""Peak memory and speed of `headcoref resolve` on 1,000 and on 10,000 documents."""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from corpus import count_words, short_texts

from headcoref_cli.main import main as command
from headcoref_core.corpora import read_documents
from headcoref_core.corpora.jsonl import json_line
from headcoref_core.memory import peak_memory


def measure(source: Path) -> tuple[float, float]:
    started = time.perf_counter()
    with suppress(SystemExit):
        command(["resolve", str(source), "-o", str(source.with_name("out.jsonl")), "--device", "cpu"])
    return time.perf_counter() - started, peak_memory() or float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="its texts are cut into documents of --words words")
    parser.add_argument("--words", type=int, default=25)
    arguments = parser.parse_args()
    peaks = []
    for count in (1_000, 10_000):
        texts = short_texts((document.text for document in read_documents(arguments.corpus)), count, arguments.words)
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
            source = Path(folder, "in.jsonl")
            source.write_text("".join(json_line({"text": text}) for text in texts), "utf-8")
            seconds, peak = pool.apply(measure, (source,))
        peaks.append(peak)
        print(f"{count:6} documents {count_words(texts):8} words {seconds:6.1f} s {peak:5.2f} GB")
    print(f"Ten times the documents take {peaks[1] / peaks[0]:.2f} times the memory.")


if __name__ == "__main__":
    main()
