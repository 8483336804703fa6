"""What the network is shown of a recipe's corpora."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from headcoref_core.corpora import Document, read_documents
from headcoref_core.corpora.formats import list_files, read_file
from headcoref_core.corpora.skipped import Skipped

from .examples import Example, ExampleMaker, make_examples
from .pieces import cut_up
from .recipe import Corpus, Recipe, Training
from .variations import free_variations, variations


@dataclass
class Lesson:
    """One corpus. `shown` has its documents' pieces and versions, and `examples` one for each of those."""

    corpus: Corpus
    documents: list[Document]
    shown: list[Document]
    examples: list[Example]

    def description(self) -> dict[str, Any]:
        """For the checkpoint's provenance."""
        return {
            "file": Path(self.corpus.place()).name,
            "scheme": self.corpus.scheme,
            "documents": len(self.documents),
            "words": sum(len(document.text.split()) for document in self.documents),
            "mentions": sum(len(cluster) for document in self.shown for cluster in document.clusters or []),
            "mentions_at_a_candidate": sum(example.gold.reached for example in self.examples if example.gold),
        }


def read_unlabelled(recipe: Recipe, held_out: list[Document]) -> list[list[Document]]:
    """Each unlabelled corpus, less the texts that the student will be judged on."""
    unseen = [d for path in recipe.unseen() for d in read_documents(recipe.locate(path))] + held_out
    # A labelled text is often the start of an unlabelled one. Ids alone may be line numbers, which match by chance.
    openings = {document.id: document.text[:40] for document in unseen}
    corpora = []
    for corpus in recipe.unlabelled():
        files = list_files(recipe.locate(corpus.place()))
        documents = (d for file in files for d in read_file(file, Skipped(), corpus.format, plain_text=True))
        kept = (d for d in islice(documents, corpus.limit) if not (d.id in openings and openings[d.id] in d.text))
        corpora.append([replace(d, clusters=None, types=None, dropped=None, quotations=None) for d in kept])
    return corpora


def _shown(corpus: Corpus, documents: list[Document], settings: Training, is_labelled: bool) -> list[Document]:
    random = Random(settings.seed)

    def pieces_of(whole: list[Document]) -> list[Document]:
        return [piece for document in whole for piece in cut_up(document, settings.piece_words, random)]

    if is_labelled:
        return pieces_of(documents + variations(documents, corpus.variations, settings.seed, settings.workers))
    return pieces_of(documents) + free_variations(
        documents, corpus.variations, settings.seed, settings.workers, pieces_of
    )


def make_lessons(
    recipe: Recipe, labelled: list[list[Document]], unlabelled: list[list[Document]], config: Any, tokenizer: Any
) -> list[Lesson]:
    lessons = []
    for number, corpus in enumerate(recipe.train + recipe.unlabelled()):
        documents = [document for document in (labelled + unlabelled)[number] if not corpus.holds_out(document)]
        lessons.append(
            Lesson(corpus, documents, _shown(corpus, documents, recipe.training, number < len(labelled)), [])
        )
    shown = [(lesson.shown, config.scheme_index(lesson.corpus.scheme)) for lesson in lessons]
    made = make_examples(ExampleMaker(config, tokenizer), shown, recipe.training.workers)
    for number, (lesson, examples) in enumerate(zip(lessons, made, strict=True)):
        lesson.examples = examples if number < len(labelled) else list(map(Example.partly_labelled, examples))
    return lessons
