"""Fit a multilingual SentencePiece vocabulary to Korean: drop the pieces that it never uses, and add longer ones."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any

import torch
from tokenizers import Tokenizer, models, trainers
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from headcoref_core.errors import InputError

_ALWAYS_KEPT = re.compile("▁?(.*[가-힣].*|[!-~¡-ÿ\u2010-\u2027\u3001-\u301f]?)")
_RAREST_KEPT = 3
# What a new piece may lie within. Quotation marks and brackets stay apart, since mentions start and end at them.
_JOINABLE = re.compile("▁?(?:[가-힣]+[.,]?|[0-9]+[년월일]?)")


def _description(tokenizer: Any) -> dict[str, Any]:
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    if description["model"]["type"] != "Unigram":
        raise InputError("encoder.vocabulary: only a SentencePiece (Unigram) vocabulary can be trimmed")
    return description | {"truncation": None, "padding": None, "post_processor": None, "added_tokens": []}


def _adopt(encoder: Any, tokenizer: Any, description: dict[str, Any], embeddings: Tensor) -> Any:
    encoder.set_input_embeddings(
        nn.Embedding.from_pretrained(embeddings, False, encoder.get_input_embeddings().padding_idx)
    )
    encoder.config.vocab_size = len(embeddings)
    backend = Tokenizer.from_str(json.dumps(description))
    return PreTrainedTokenizerFast(tokenizer_object=backend, **tokenizer.special_tokens_map)


def trim_vocabulary(encoder: Any, tokenizer: Any, texts: Sequence[str]) -> Any:
    """Keep Hangul, basic characters and what `texts` use. Other text falls back on shorter pieces."""
    description = _description(tokenizer)
    encodings = Tokenizer.from_str(json.dumps(description)).encode_batch(list(texts))
    uses = Counter(piece for encoding in encodings for piece in encoding.ids)
    pieces, special = description["model"]["vocab"], set(tokenizer.all_special_ids)
    kept = [
        index
        for index, (piece, _) in enumerate(pieces)
        if index in special or uses[index] >= (1 if len(piece) == 1 else _RAREST_KEPT) or _ALWAYS_KEPT.fullmatch(piece)
    ]
    description["model"].update(vocab=[pieces[i] for i in kept], unk_id=kept.index(description["model"]["unk_id"]))
    return _adopt(encoder, tokenizer, description, encoder.get_input_embeddings().weight[kept])


def _common_pieces(texts: Sequence[str], count: int) -> list[str]:
    """By byte-pair encoding, the commonest first."""
    learner = Tokenizer(models.BPE())
    runs = (_JOINABLE.findall("".join(f"▁{word}" for word in text.split())) for text in texts)
    learner.train_from_iterator(runs, trainers.BpeTrainer(vocab_size=count, show_progress=False))
    numbers = learner.get_vocab()
    return sorted(numbers, key=numbers.__getitem__)


def add_pieces(encoder: Any, tokenizer: Any, texts: Sequence[str], count: int) -> Any:
    """Each new piece starts from the embeddings of the old pieces that spelled it."""
    description = _description(tokenizer)
    scores = dict(description["model"]["vocab"])
    new = [piece for piece in _common_pieces(texts, len(scores) + count) if piece[1:] and piece not in scores][:count]
    table, spell = encoder.get_input_embeddings().weight.detach(), tokenizer.backend_tokenizer.model.tokenize
    rows = [table]
    for piece in new:
        parts = table[[part.id for part in spell(piece)]]
        mean = parts.mean(0, keepdim=True)
        rows.append(mean * parts.norm(dim=1).mean() / mean.norm())
    # One middling score for all makes the tokenizer take the fewest pieces.
    score = median(scores.values())
    description["model"]["vocab"] += [[piece, score] for piece in new]
    return _adopt(encoder, tokenizer, description, torch.cat(rows))
