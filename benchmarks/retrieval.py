"""How often the first hit answers a KorQuAD question, among all the sentences of its articles.

python benchmarks/retrieval.py KorQuAD_v1.0_dev.json --results runs/korquad.json --embedder MODEL
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

import headcoref_core
from headcoref_core.clusters.options import DEFAULT_CONFIDENCE
from headcoref_core.views.tables import table

K1, B = 1.2, 0.75
CONTENT_TAGS = ("N", "VV", "VA", "XR", "MAG", "SL", "SH", "SN")
EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# From the questions and the sentences, each question's first hit.
Search = Callable[[list[str], list[str]], np.ndarray]


class Question(NamedTuple):
    text: str
    article: int
    answer: tuple[int, int]


class Article(NamedTuple):
    title: str
    text: str
    sentences: list[tuple[int, int]]
    questions: list[Question]


def read_articles(path: Path, most: int | None, kiwi: Any) -> Iterator[Article]:
    """The title is the first line, and each paragraph is one more."""
    for number, article in enumerate(json.loads(path.read_bytes())["data"][:most]):
        text = title = article["title"].replace("_", " ")
        sentences, questions = [], []
        for paragraph in article["paragraphs"]:
            at, text = len(text) + 1, f"{text}\n{paragraph['context']}"
            sentences += [(at + own.start, at + own.end) for own in kiwi.split_into_sents(paragraph["context"])]
            for asked in paragraph["qas"]:
                start = at + asked["answers"][0]["answer_start"]
                questions.append(Question(asked["question"], number, (start, start + len(asked["answers"][0]["text"]))))
        yield Article(title, text, sentences, questions)


def bm25(kiwi: Any) -> Search:
    vocabulary: dict[str, int] = {}

    @cache
    def terms(text: str) -> Counter[int]:
        forms = (token.form.lower() for token in kiwi.tokenize(text) if token.tag.startswith(CONTENT_TAGS))
        return Counter(vocabulary.setdefault(form, len(vocabulary)) for form in forms)

    def matrix(counts: list[Counter[int]]) -> Any:
        cells = np.array([(row, term, count) for row, own in enumerate(counts) for term, count in own.items()])
        return csr_array((cells[:, 2].astype(float), (cells[:, 0], cells[:, 1])), (len(counts), len(vocabulary)))

    def search(questions: list[str], sentences: list[str]) -> np.ndarray:
        asked, found = map(matrix, [list(map(terms, questions)), list(map(terms, sentences))])
        lengths, holding = found.sum(1), (found > 0).sum(0)
        rarity = np.log1p((len(sentences) - holding + 0.5) / (holding + 0.5))
        damping = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(found.indptr))
        found.data = rarity[found.indices] * found.data * (K1 + 1) / (found.data + damping)
        return np.asarray((asked.sign() @ found.T).argmax(1)).ravel()

    return search


def embeddings(name: str) -> Search:
    """The mean of the last layer, by cosine. A string that several variants share is embedded once."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).to(device).eval()
    vectors: dict[str, np.ndarray] = {}

    @torch.inference_mode()
    def embed(texts: list[str]) -> np.ndarray:
        new = sorted(set(texts) - vectors.keys(), key=lambda text: (len(text), text))
        for batch in (new[at : at + 32] for at in range(0, len(new), 32)):
            inputs = tokenizer(batch, padding=True, truncation=True, max_length=256, return_tensors="pt").to(device)
            summed = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
            vectors.update(zip(batch, torch.nn.functional.normalize(summed).cpu().numpy(), strict=True))
        return np.stack([vectors[text] for text in texts])

    return lambda questions, sentences: (embed(questions) @ embed(sentences).T).argmax(1)


def variants(articles: list[Article], arguments: argparse.Namespace) -> dict[str, list[str]]:
    coref = headcoref_core.load(arguments.model)
    config, texts = coref.resolver.config, [article.text for article in articles]
    if not arguments.results.exists():
        results = coref(texts, singletons=True, dropped=config.use_dropped, speakers=config.use_speakers)
        arguments.results.write_text(json.dumps(results))
    results, spans = json.loads(arguments.results.read_text())[: len(texts)], [own.sentences for own in articles]
    found = coref.chunks(texts, spans, result=results, dropped=config.use_dropped, confidence=arguments.confidence)
    unlinked = coref.chunks(texts, spans, result=[[] for _ in texts])
    return {
        "Raw": [own.text[start:end] for own in articles for start, end in own.sentences],
        "Title alone": [f"{own.title}\n{own.text[start:end]}" for own in articles for start, end in own.sentences],
        "text": [chunk["text"] for chunks in found for chunk in chunks],
        "indexed": [chunk["indexed"] for chunks in found for chunk in chunks],
        "indexed, no links": [chunk["indexed"] for chunks in unlinked for chunk in chunks],
    }


def main() -> None:
    from kiwipiepy import Kiwi

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--results", required=True, type=Path, help="Keeps one model's results for the next run.")
    parser.add_argument("--model")
    parser.add_argument("--confidence", type=float, default=DEFAULT_CONFIDENCE)
    parser.add_argument("--embedder", nargs="?", const=EMBEDDER, help=f"Also search by embeddings. Default: {EMBEDDER}")
    parser.add_argument("--articles", type=int, help="Use only the first few.")
    arguments = parser.parse_args()
    kiwi = Kiwi()
    articles = list(read_articles(arguments.corpus, arguments.articles, kiwi))
    places = np.array([(number, *span) for number, own in enumerate(articles) for span in own.sentences])
    questions = [question for article in articles for question in article.questions]
    article, start, end = np.array([(own.article, *own.answer) for own in questions]).T
    indexes = variants(articles, arguments)
    searches = {"BM25": bm25(kiwi)} | (
        {arguments.embedder: embeddings(arguments.embedder)} if arguments.embedder else {}
    )
    print(f"{len(articles)} articles, {len(places)} sentences, {len(questions)} questions")
    for name, search in searches.items():
        rows = []
        for variant, sentences in indexes.items():
            hits = places[search([question.text for question in questions], sentences)]
            right = (hits[:, 0] == article) & (hits[:, 1] < end) & (start < hits[:, 2])
            rows.append(
                [variant, *(f"{100 * own.mean():.2f}" for own in (right, right[article >= len(articles) // 2]))]
            )
        print(f"\n{table([name, 'First hit', 'Later half of the articles'], rows)}", flush=True)


if __name__ == "__main__":
    main()
