"""A short book with its clusters given, and a resolver that needs no weights."""

import re

import numpy as np
from helpers import DISCOURSE, labelled

from headcoref_core.blocks.inputs import MASKED, BlockScores
from headcoref_core.books.cast import Chapter, describe_cast
from headcoref_core.runtime.resolver import Resolver
from headcoref_core.runtime.scorer import Scorer
from headcoref_core.settings import Settings
from headcoref_core.text.analysis import Passage, analyse
from headcoref_core.text.labels import ROLES, TYPES

CONFIG = Settings(**DISCOURSE)
# The digit after a quotation is its speaker's.
CHAPTERS = [
    "[한보람]1은 [목포]2에 내렸다. [보람]1은 [박태수]3를 찾았다.\n“[배]7가 떴소?”1\n“아직이오.”3 [태수]3가 웃었다.\n"
    "[그]4는 갔다. [그]4는 왔다. [그]4는 잤다. [목포]2는 조용했다. [목포]2의 [배]7는 컸다.",
    "날이 밝았다.\n[보람이]5가 일어났다. [보람이]5는 [노파]6를 보았다. [그 노파]6가 말했다. “가거라.”6 "
    "[노파]6는 떠났다.\n[태수]3는 남았다. [보람]1은 울었다.",
]


def cast_of(chapters, types=None, known=None, names=None):
    types = {"2": "place", "7": "thing"} if types is None else types
    marked = "\n\n".join(chapters)
    speakers, order = re.findall(r"”(\d)", marked), list(dict.fromkeys(re.findall(r"\](\d)", marked)))
    story = labelled("", re.sub(r"(?<=”)\d", "", marked))
    text = story["text"]
    clusters = [
        {"name": (names or {}).get(digit, text[slice(*spans[0])]), "type": types.get(digit, "person")}
        | {"mentions": [{"text": text[a:b], "start": a, "end": b, "score": 1.0} for a, b in spans]}
        for digit, spans in zip(order, story["clusters"], strict=True)
    ]
    quotations = [
        {"start": found.start(), "end": found.end(), "cluster": order.index(digit), "score": 0.9}
        for found, digit in zip(re.finditer("“[^”]*”", text), speakers, strict=True)
    ]
    starts = [0, *(gap.end() for gap in re.finditer("\n\n", text))]
    [analysis] = analyse([Passage(text)], config=CONFIG)
    titles = [Chapter(str(number), start) for number, start in enumerate(starts, 1)]
    return describe_cast(analysis, {"clusters": clusters, "quotations": quotations}, titles, known or {})


class Doubter(Scorer):
    """Sees a new person in each head, so that whatever is linked was bound."""

    config = CONFIG

    def score(self, layouts, scheme):
        for layout in layouts:
            for block in layout.blocks:
                heads = np.arange(len(layout.heads))[block.heads]
                is_itself = heads[:, None] == np.append(-1, block.candidates)
                traits = np.full((len(heads), len(TYPES) + len(ROLES)), MASKED)
                traits[:, [TYPES.index("person"), len(TYPES)]] = 0
                starts = np.zeros((len(heads), CONFIG.max_mention_length))
                yield BlockScores(starts, np.where(is_itself, 0, MASKED), traits=traits)

    def fingerprint(self):
        return "doubter"


RESOLVER = Resolver(Doubter(), threads=1)
