"""Load a pretrained encoder, and cut it down to the layers and the vocabulary that a recipe keeps."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import WhitespaceSplit
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from headcoref_core.corpora.files import read_text
from headcoref_core.errors import InputError

from ..loading import no_progress_bars
from .recipe import Encoder

_ALWAYS_KEPT = re.compile("▁?(.*[가-힣].*|[!-~¡-ÿ\u2010-\u2027\u3001-\u301f]?)")
_RAREST_KEPT = 3
_TAGGED_PIECE = re.compile(r".+/[A-Z]{2,3}_")
_VOCABULARY_FILES = ("vocab.korean_morp.list", "vocab.txt")


def trim_vocabulary(encoder: Any, tokenizer: Any, texts: Sequence[str]) -> Any:
    """Keep Hangul, basic characters and what `texts` use. Other text falls back on shorter pieces."""
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    if description["model"]["type"] != "Unigram":
        raise InputError("encoder.vocabulary: only a SentencePiece (Unigram) vocabulary can be trimmed")
    description.update(truncation=None, padding=None, post_processor=None, added_tokens=[])
    encodings = Tokenizer.from_str(json.dumps(description)).encode_batch(list(texts))
    uses = Counter(piece for encoding in encodings for piece in encoding.ids)
    pieces, special = description["model"]["vocab"], set(tokenizer.all_special_ids)
    kept = [
        index
        for index, (piece, _) in enumerate(pieces)
        if index in special or uses[index] >= (1 if len(piece) == 1 else _RAREST_KEPT) or _ALWAYS_KEPT.fullmatch(piece)
    ]
    description["model"].update(vocab=[pieces[i] for i in kept], unk_id=kept.index(description["model"]["unk_id"]))
    table = encoder.get_input_embeddings()
    encoder.set_input_embeddings(nn.Embedding.from_pretrained(table.weight[kept], False, table.padding_idx))
    encoder.config.vocab_size = len(kept)
    backend = Tokenizer.from_str(json.dumps(description))
    return PreTrainedTokenizerFast(tokenizer_object=backend, **tokenizer.special_tokens_map)


def reads_morphemes(vocabulary: Iterable[str]) -> bool:
    return any(map(_TAGGED_PIECE.fullmatch, vocabulary))


def _morpheme_tokenizer(folder: Path) -> Any:
    """A tokenizer for a vocabulary like KorBERT's, whose pieces mark the end of a morpheme and not its middle."""
    file = next((folder / name for name in _VOCABULARY_FILES if (folder / name).is_file()), None)
    lines = read_text(file).removesuffix("\n").split("\n") if file else []
    pieces = [line.rstrip("\r").split("\t")[0] for line in lines if not line.startswith(("n_iters=", "max_length="))]
    if not reads_morphemes(pieces):
        return None
    prefix = (
        "##" if any(piece.startswith("##") and piece.endswith("_") and piece[2] not in "#/" for piece in pieces) else ""
    )
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    backend = Tokenizer(WordPiece(vocabulary, unk_token="[UNK]", continuing_subword_prefix=prefix))
    backend.pre_tokenizer = WhitespaceSplit()
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("unk", "pad", "cls", "sep")}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def _keep_layers(encoder: Any, wanted: int | list[int]) -> None:
    count = encoder.config.num_hidden_layers
    numbers = range(wanted) if isinstance(wanted, int) else wanted
    if not numbers or max(numbers) >= count:
        raise InputError(f"encoder.layers = {wanted}: this encoder has {count} layers, numbered from 0")
    name, layers = next((n, m) for n, m in encoder.named_modules() if isinstance(m, nn.ModuleList) and len(m) == count)
    encoder.set_submodule(name, nn.ModuleList(layers[number] for number in numbers))
    encoder.config.num_hidden_layers = len(numbers)


def load_encoder(settings: Encoder, vocabulary_texts: Sequence[str]) -> tuple[Any, Any]:
    try:
        config = AutoConfig.from_pretrained(settings.name, trust_remote_code=False)
        if settings.dropout is not None:
            config.update(
                {k: settings.dropout for k, v in config.to_dict().items() if "dropout" in k and v is not None}
            )
        with no_progress_bars():
            encoder = AutoModel.from_pretrained(settings.name, config=config, dtype=torch.float32, use_safetensors=True)
        tokenizer = _morpheme_tokenizer(Path(settings.name)) or AutoTokenizer.from_pretrained(
            settings.name, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"encoder.name: cannot load {settings.name}: {str(error).splitlines()[0]}") from error
    encoder.config.name_or_path = ""
    if settings.layers is not None:
        _keep_layers(encoder, settings.layers)
    if vocabulary_texts:
        tokenizer = trim_vocabulary(encoder, tokenizer, vocabulary_texts)
    return encoder, tokenizer
