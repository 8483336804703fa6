"""Load a pretrained encoder, and cut it down to the layers, the units and the vocabulary that a recipe keeps."""

import re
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
from .vocabulary import add_pieces, trim_vocabulary

_SAMPLE_TEXTS, _SAMPLE_LENGTH = 64, 128
_TAGGED_PIECE = re.compile(r".+/[A-Z]{2,3}_")
_VOCABULARY_FILES = ("vocab.korean_morp.list", "vocab.txt")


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


@torch.no_grad()
def _keep_units(encoder: Any, tokenizer: Any, texts: Sequence[str], width: int) -> None:
    """Each feed-forward layer keeps the units that move its output most, and the others' mean goes into its bias."""
    layers = [module for module in encoder.modules() if hasattr(module, "intermediate")]
    if not layers or width > encoder.config.intermediate_size:
        raise InputError(f"encoder.feed_forward = {width}: this encoder has no such feed-forward layers to narrow")
    seen: dict[nn.Module, list[torch.Tensor]] = {layer.intermediate: [] for layer in layers}
    hooks = [part.register_forward_hook(lambda part, _, units: seen[part].append(units[0])) for part in seen]
    for text in texts[:: max(1, len(texts) // _SAMPLE_TEXTS)]:
        pieces = tokenizer(text[: 4 * _SAMPLE_LENGTH], add_special_tokens=False).input_ids[:_SAMPLE_LENGTH]
        encoder(torch.tensor([[tokenizer.cls_token_id, *pieces, tokenizer.sep_token_id]]))
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        units, inward, outward = torch.cat(seen[layer.intermediate]), layer.intermediate.dense, layer.output.dense
        kept, cut = (units.std(0) * outward.weight.norm(dim=0)).argsort(descending=True).tensor_split([width])
        outward.bias += outward.weight[:, cut] @ units.mean(0)[cut]
        inward.weight, inward.bias = nn.Parameter(inward.weight[kept]), nn.Parameter(inward.bias[kept])
        outward.weight = nn.Parameter(outward.weight[:, kept])
        inward.out_features = outward.in_features = encoder.config.intermediate_size = width


def load_encoder(settings: Encoder) -> tuple[Any, Any]:
    assert settings.name is not None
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
    return encoder, tokenizer


def cut_down(encoder: Any, tokenizer: Any, settings: Encoder, texts: Sequence[str]) -> Any:
    """Changes the encoder in place, and returns its new tokenizer."""
    if settings.layers is not None:
        _keep_layers(encoder, settings.layers)
    if settings.vocabulary:
        tokenizer = trim_vocabulary(encoder, tokenizer, texts)
    if settings.new_pieces:
        tokenizer = add_pieces(encoder, tokenizer, texts, settings.new_pieces)
    if settings.feed_forward:
        _keep_units(encoder.eval(), tokenizer, texts, settings.feed_forward)
    return tokenizer
