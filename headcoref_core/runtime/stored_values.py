"""The values that a checkpoint's settings may hold, beyond their types."""

from dataclasses import asdict
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from ..settings import Settings

Count = Annotated[int, Field(ge=1, lt=2**31)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]
Length = Annotated[int, Field(ge=8, lt=2**31)]
Fraction = Annotated[float, Field(ge=0, le=1)]
_ROW = TypeAdapter(list[FiniteFloat])


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Encoder(_Strict):
    """Other kinds of encoder have other names for these, so each may be absent."""

    model_type: str
    hidden_size: Count = 1
    intermediate_size: Count = 1
    num_attention_heads: Count = 1
    num_hidden_layers: Annotated[int, Field(ge=0, le=1000)] = 1
    max_position_embeddings: Count = 2**30
    type_vocab_size: Natural = 1
    vocab_size: Count = 1
    pad_token_id: Natural | None = None
    layer_norm_eps: Fraction = 0.0


class _Calibration(_Strict):
    slope: FiniteFloat
    bias: FiniteFloat
    joined: FiniteFloat


class _Values(_Strict):
    encoder_config: _Encoder
    schemes: Annotated[list[str], Field(min_length=1)]
    thresholds: dict[str, Fraction]
    calibrations: dict[str, _Calibration]
    analyser_cutoff: Annotated[FiniteFloat, Field(gt=0)]
    dropout: Fraction
    window_length: Length
    block_length: Length
    recent_heads: Natural
    memory_size: Natural
    max_mention_length: Count
    feature_size: Count
    rnn_size: Count
    rnn_layers: Annotated[int, Field(ge=1, le=1000)]
    start_pointer_size: Count
    link_pointer_size: Count
    match_size: Count


def _check_chooser(rows: dict[str, str]) -> None:
    widths: dict[str, int] = {}
    for name, row in rows.items():
        try:
            weights = _ROW.validate_python(row.split())
        except ValidationError:
            raise ValueError(f"choosers: {name!r} holds something other than finite numbers") from None
        if widths.setdefault(name.partition(":")[0], len(weights)) != len(weights):
            raise ValueError(f"choosers: {name!r} is not as long as the other rows of its stage")


def check_values(settings: Settings) -> None:
    """`settings.encoder_config` is still the stored table."""
    encoder = _Values.model_validate(asdict(settings)).encoder_config
    for chooser in settings.choosers:
        _check_chooser(chooser)
    if "hidden_size" in encoder.model_fields_set and encoder.hidden_size % encoder.num_attention_heads:
        raise ValueError("encoder_config: num_attention_heads must divide hidden_size")
    reserved = (encoder.pad_token_id or 0) + 1 if "roberta" in encoder.model_type else 0
    if settings.window_length > (longest := encoder.max_position_embeddings - reserved):
        raise ValueError(f"window_length is {settings.window_length}, and this encoder reads at most {longest}")
