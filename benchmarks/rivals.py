"""What `speed.py` times beside our pipeline."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from headcoref import HeadCorefModel, HeadCorefPipeline
from headcoref.baselines.span_ranker import SpanRankerModel
from headcoref.hub.graphs import weights_of
from headcoref.network import batching
from headcoref_core.runtime.onnx_backend import Session
from headcoref_core.runtime.onnx_builder import serialise
from headcoref_core.runtime.onnx_encoder import encoder_graph
from headcoref_core.text.analysis import Passage

Run = Callable[[list[str]], object]


def bare_encoder(coref: Any, texts: list[str]) -> Run:
    """Only the int8 encoder, on windows that are already cut: the limit for everything around it."""
    config, backend = coref.resolver.config, coref.resolver.scorer
    graph = encoder_graph(weights_of(coref.model), config, quantise=True, first_arithmetic=not config.use_discourse)
    encoder, layouts = Session(serialise(graph)), coref.resolver.lay_out([Passage(text) for text in texts])
    windows = [w for layout in layouts for block in layout.blocks for w in backend.cutter(layout, block).windows]

    def encode(window: Any) -> None:
        encoder(window=window[None])

    def run(_: list[str]) -> None:
        with ThreadPoolExecutor(backend.threads) as pool:
            list(pool.map(encode, windows))

    return run


def untrained(kind: Any, coref: Any) -> HeadCorefPipeline:
    """A model as in `recipes/comparison/`, on our encoder and in torch. It finds no mention, so it decodes nothing."""
    config = coref.model.config
    model = kind.from_encoder(
        coref.model.encoder, window_length=config.window_length, analyser_cutoff=config.analyser_cutoff
    )
    if kind is HeadCorefModel:
        # A ranker starts out so. An untrained pointer would link every pair a little, which no trained one does.
        torch.nn.init.constant_(model.antecedent_pointer.no_mention.bias, 30)
    return HeadCorefPipeline(model, coref.tokenizer, backend="torch", device=coref.device)


def pointer_and_ranker(coref: Any) -> dict[str, Run]:
    return {"pointer": untrained(HeadCorefModel, coref), "BERT-coref": untrained(SpanRankerModel, coref)}


def padding_on_the_host(coref: Any) -> Run:
    def pad(arrays: Any, device: torch.device, fill: float) -> torch.Tensor:
        return batching.pad(arrays, torch.device("cpu"), fill).to(device, non_blocking=True)

    def run(texts: list[str]) -> None:
        with mock.patch.object(batching, "pad_on_device", pad):
            coref(texts)

    return run


def in_worker(python: str, script: str, *arguments: str, **variables: str) -> Run:
    """Another process, which answers each line of texts with a line."""
    command = [python, str(Path(__file__).with_name(script)), *arguments]
    worker: Any = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={**os.environ, **variables}
    )

    def run(texts: list[str]) -> None:
        print(json.dumps(texts), file=worker.stdin, flush=True)
        if not worker.stdout.readline():
            raise SystemExit(f"{script} stopped; its error is above.")

    return run


def other_checkout(name: str) -> Run:
    checkout, _, model = name.partition("=")
    if not Path(checkout, "headcoref").is_dir():
        raise SystemExit(f"{checkout} is not a checkout of headcoref")
    return in_worker(sys.executable, "checkout_worker.py", model or "bundled", PYTHONPATH=checkout)
