"""How often the tagging heads agree with a corpus's labels."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch

from headcoref_core.corpora.document import Document
from headcoref_core.errors import InputError
from headcoref_core.runtime.resolver import Resolver
from headcoref_core.text.labels import ENTITIES, OUTSIDE

from ..network.batching import ReadBatch
from ..network.layers import LABEL_KINDS
from ..network.torch_backend import TorchBackend


def tagging_report(documents: Sequence[Document], model: Any, tokenizer: Any) -> dict[str, float]:
    """Dependency accuracy, and F1 on the morphemes inside entities, from 0 to 100."""
    if not model.features.taggers:
        raise InputError("this corpus has only dependency or entity labels, and this model has no tagging heads")
    backend, tally = TorchBackend(model, tokenizer), Counter[tuple[str, str]]()
    for layout in Resolver(backend).lay_out(documents):
        for block in layout.blocks:
            batch = ReadBatch.of([backend.prepare(layout, block, 0)], model.device)
            with torch.inference_mode():
                logits = model.encode(batch)[1]
            for kind, given in zip(LABEL_KINDS, batch.labels.unbind(-1), strict=True):
                if kind in logits:
                    found, given = 1 + logits[kind].argmax(-1)[given > 0], given[given > 0]
                    outside = ENTITIES.index(OUTSIDE) if kind == "entity" else 0
                    tally[kind, "right"] += int(((found == given) & (given != outside)).sum())
                    tally[kind, "claims"] += int((found != outside).sum() + (given != outside).sum())
    names = {"dependency": "dependency_accuracy", "entity": "entity_f1"}
    return {name: 200 * tally[k, "right"] / tally[k, "claims"] for k, name in names.items() if tally[k, "claims"]}
