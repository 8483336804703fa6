import numpy as np
import pytest
import torch
from helpers import STORIES, texts_of, train_tiny

import headcoref
from headcoref.network.recurrent import BiSRU
from headcoref_core.text.analysis import Passage

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def test_the_sru_kernels_match_the_cpu():
    torch.manual_seed(0)
    sru, inputs, mask = BiSRU(9, 50, 2), torch.randn(3, 70, 9), torch.arange(70) < torch.tensor([[70], [33], [1]])
    results = []
    for device in ("cpu", "cuda"):
        outputs = sru.to(device)(inputs.to(device), mask.to(device))
        results.append([outputs, *torch.autograd.grad(outputs.square().sum(), list(sru.parameters()))])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3, check_device=False)


def test_half_precision_batches_agree_with_the_cpu(torch_coref):
    on_gpu = headcoref.load(device="cuda")
    texts = [story["text"] for story in STORIES]
    layouts = on_gpu.resolver.lay_out([Passage(text) for text in texts])
    found, expected = (coref.resolver.scorer.score(layouts, None) for coref in (on_gpu, torch_coref))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(np.exp(ours.links), np.exp(theirs.links), atol=0.02)
    assert texts_of(on_gpu(texts[0]))[0] == ["민준", "그"]


def test_training_in_half_precision_learns(workshop, tmp_path):
    report = train_tiny(workshop, tmp_path, "training={epochs=30, patience=30, mixed_precision='fp16'}")
    assert report["best"]["mean"] > 80
