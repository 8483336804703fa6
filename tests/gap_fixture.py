"""A small GAP file with a rule that a tiny model can learn, and tiny pretrained parts for it."""

import itertools
import re

import numpy as np
import spacy
from helpers import tiny_encoder
from transformers import BertTokenizer

from headcoref.gap.passages import Excerpt, Extent

HEADER = "ID Text Pronoun Pronoun-offset A A-offset A-coref B B-offset B-coref URL".split()
NAMES = {"she": ("Anna", "Beth", "Clara Holm", "Dora"), "he": ("Emil", "Finn", "Gustav Berg", "Hugo")}
OBJECT = {"she": "her", "he": "him"}


def passage_of(marked):
    """[A name] and {the pronoun} are marked in the text."""
    spans = [
        (m[0][0], Extent(m.start() - 2 * n, m.end() - 2 * n - 2))
        for n, m in enumerate(re.finditer(r"\[.*?]|{.*?}", marked))
    ]
    pronoun = next(span for mark, span in spans if mark == "{")
    return Excerpt(re.sub(r"[][{}]", "", marked), pronoun, tuple(span for mark, span in spans if mark == "["))


def cells_of(identifier, marked, antecedent):
    passage = passage_of(marked)
    cells = [identifier, passage.text, passage[passage.pronoun], passage.pronoun.start]
    for letter, name in zip("AB", passage.names, strict=True):
        cells += [passage[name], name.start, str(letter == antecedent).upper()]
    return [*map(str, cells), "https://example.org"]


def write_tsv(path, rows, header=HEADER):
    path.write_text("".join("\t".join(cells) + "\n" for cells in [header, *rows]), encoding="utf-8")
    return path


def stories():
    """A subject pronoun means the first name, and an object pronoun the second."""
    number = itertools.count(1)
    for pronoun, names in NAMES.items():
        for first, second in itertools.permutations(names, 2):
            start = f"[{first}] walked home with [{second}] at night,"
            yield cells_of(f"story-{next(number)}", f"{start} and then {{{pronoun}}} fell asleep.", "A")
            yield cells_of(f"story-{next(number)}", f"{start} and a dog bit {{{OBJECT[pronoun]}}}.", "B")


def build_workshop(folder):
    rows = list(stories())
    words = sorted({word for cells in rows for word in re.findall(r"\w+|\S", cells[1])})
    letters = [prefix + letter for prefix in ("", "##") for letter in "cdefghijklmnopqrstuvwxyzb"]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str.lower, words), *letters, "##a"]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)})
    tokenizer.save_pretrained(folder / "bert")
    tiny_encoder(tokenizer, hidden_size=32, max_position_embeddings=64).save_pretrained(folder / "bert")
    nlp, random = spacy.blank("en"), np.random.default_rng(0)
    nlp.add_pipe("sentencizer")
    for word in words:
        nlp.vocab.set_vector(word, random.normal(size=8).astype("f4"))
    nlp.to_disk(folder / "spacy")
    write_tsv(folder / "stories.tsv", rows)
    return folder
