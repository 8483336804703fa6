"""From texts and their labels to the keyword tensors of `HeadCorefModel.forward`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoTokenizer, BatchFeature, ProcessorMixin

from headcoref_core.blocks.inputs import block_input
from headcoref_core.blocks.layout import lay_out
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.blocks.targets import block_targets, find_gold
from headcoref_core.calls import as_passages
from headcoref_core.text.analysis import analyse

from ..network.batching import Batch
from ..network.keywords import as_keywords
from ..network.losses import TargetBatch
from .configuration_headcoref import HeadCorefConfig
from .given_labels import LABEL_FIELDS, checked_annotation
from .model_card import EXAMPLES
from .remote_code import hub_options_in, write_code


class HeadCorefProcessor(ProcessorMixin):
    """Analyses texts, cuts them into blocks and pads those. A tensor's first axis is blocks or windows, not texts."""

    def __init__(self, tokenizer: Any, config: HeadCorefConfig) -> None:
        super().__init__(tokenizer)
        self.config, self._cutter = config, SubwordCutter(tokenizer, config)

    def __call__(
        self, text: Any, *, scheme: str | Sequence[str | None] | None = None, return_tensors: str = "pt", **labels: Any
    ) -> BatchFeature:
        """`text` is one string or several. `clusters`, `types`, `dropped` and `quotations` hold the labels of each."""
        if return_tensors != "pt":
            raise ValueError(f'return_tensors must be "pt", not {return_tensors!r}.')
        for name in labels.keys() - LABEL_FIELDS:
            raise TypeError(f"Unknown option {name!r}. The options are: {', '.join(LABEL_FIELDS)}, scheme.")
        passages = as_passages(text)
        columns = {name: [v] if isinstance(text, str) else list(v) for name, v in labels.items() if v is not None}
        columns["scheme"] = [scheme] * len(passages) if scheme is None or isinstance(scheme, str) else list(scheme)
        for name, column in columns.items():
            if len(column) != len(passages):
                raise ValueError(f"{name} has {len(column)} entries for {len(passages)} texts.")
        rows = [{name: column[at] for name, column in columns.items()} for at in range(len(passages))]
        return self.collate([{"text": passage, **row} for passage, row in zip(passages, rows, strict=True)])

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> BatchFeature:
        """A `Trainer`'s `data_collator`. Each row has `text`, and may have the labels and `scheme`."""
        if not all("text" in row for row in rows):
            raise ValueError('A row has no "text". With a Trainer, set remove_unused_columns=False.')
        passages, config = as_passages([row["text"] for row in rows]), self.config
        labels = [checked_annotation(row, passages[at].text, f"Text {at}") for at, row in enumerate(rows)]
        documents, targets = [], []
        for analysis, row, annotation in zip(analyse(passages, config=config), rows, labels, strict=True):
            layout, scheme = lay_out(analysis, config), config.scheme_index(row.get("scheme"))
            documents.append([block_input(layout, block, self._cutter, config, scheme) for block in layout.blocks])
            gold = None if annotation.clusters is None else find_gold(layout, annotation)
            targets += [block_targets(block, gold, config) for block in documents[-1]]
        cpu, is_labelled = torch.device("cpu"), any(annotation.clusters is not None for annotation in labels)
        if not targets and not is_labelled:
            raise ValueError("No text has a noun, so there is nothing for the network to read.")
        if not targets:
            # A step cannot be empty, so it gets a text without labels, whose loss is 0.
            return self.collate([{"text": "", "clusters": []}, {"text": EXAMPLES[config.language]}])
        return BatchFeature(
            as_keywords(Batch.of(documents, cpu), TargetBatch.of(targets, cpu) if is_labelled else None)
        )

    def to_dict(self) -> dict[str, Any]:
        return {"processor_class": type(self).__name__}

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> Self:
        """A processor has no file of its own: it is a checkpoint's tokenizer and settings."""
        name, options = pretrained_model_name_or_path, hub_options_in(kwargs)
        config = HeadCorefConfig.from_pretrained(name, **options)
        return cls(AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False, **options), config)

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **_: Any) -> None:
        """Write the tokenizer and, unless a model has done so, the settings and the code."""
        if push_to_hub:
            raise ValueError("Push the model: its processor goes with it.")
        if not Path(save_directory, "config.json").exists():
            self.config.save_pretrained(save_directory)
            write_code(save_directory, "AutoProcessor")
        self.tokenizer.save_pretrained(save_directory)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """`write_code` takes the place of the stock copying of code."""
