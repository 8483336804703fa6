"""For each given name in a book: the share of its uses as a name that stand in one cluster of its own."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import headcoref_core
from headcoref_core.clusters.results import Result
from headcoref_core.corpora import read_documents
from headcoref_core.text.candidates import PARTICLE


def uses_of(name: str, text: str) -> list[int]:
    """Where it ends, as a word with a particle or 씨 after it. That leaves out 형식적 and the adverb 우선."""
    after = rf"이?(?:{PARTICLE.pattern}|더러|하고|랑|께)(?![가-힣])| ?씨"
    return [use.end() for use in re.finditer(rf"(?<![가-힣]){re.escape(name)}(?={after})", text)]


def clusters_of(name: str, text: str, result: Result) -> Counter[int | None]:
    """How many uses each cluster has. A mention may go on with 이 or 씨."""
    cluster_at = {
        mention["start"] + found.end(1): number
        for number, cluster in enumerate(result["clusters"])
        for mention in cluster["mentions"]
        if (found := re.search(rf"({re.escape(name)})(?:이| ?씨)?$", mention["text"]))
    }
    return Counter(cluster_at.get(end) for end in uses_of(name, text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", help="a text, or a corpus")
    parser.add_argument("names", nargs="+")
    parser.add_argument("--id", help="the book's id in the corpus; default: the first document")
    parser.add_argument("--model")
    parser.add_argument("--scheme")
    parser.add_argument("--result", type=Path, help="a line that `headcoref resolve` wrote, in place of resolving")
    arguments = parser.parse_args()
    is_corpus = arguments.book.endswith((".jsonl", ".jsonl.gz"))
    documents = read_documents(arguments.book, None if is_corpus else "text")
    text = next(document.text for document in documents if arguments.id in (None, document.id))
    if arguments.result:
        result = json.loads(arguments.result.read_text("utf-8"))
    else:
        result = headcoref_core.load(arguments.model, scheme=arguments.scheme)(text)
    counts = {name: clusters_of(name, text, result) for name in arguments.names}
    largest = {name: max(own.keys() - {None}, key=own.__getitem__, default=None) for name, own in counts.items()}
    for name, own in counts.items():
        best, total = largest[name], own.total()
        inside = 0 if best is None else own[best]
        shared = [other for other in counts if other != name and best is not None and largest[other] == best]
        print(
            f"{name}: {inside} of {total} uses ({inside / (total or 1):.1%}) in one cluster, {own[None]} in none, "
            f"{total - inside - own[None]} in {len(own.keys() - {None, best})} others"
            + (f"; NOT its own: {', '.join(shared)} too" if shared else "")
        )


if __name__ == "__main__":
    main()
