"""Run the teachers once over the training documents, and keep their outputs on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from ..corpora import Document
from ..errors import InputError
from ..loading import checkpoint_name, load_checkpoint
from ..model.atomic import replacing
from ..model.batching import Batch
from ..model.configuration_headcoref import HeadCorefConfig
from ..model.ensemble import check_same_layout
from ..model.inputs import MASKED, BlockScores
from .examples import Example, ExampleMaker, make_examples
from .recipe import Distillation

# Part of each file's name, so that files in an older layout are never read.
CACHE_FORMAT = 1
_BLOCKS_A_GPU_BATCH = 32


def read_teacher(path: Path) -> list[BlockScores]:
    try:
        arrays = load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path}: damaged teacher outputs ({error}). Delete the file and run again.") from None
    return [BlockScores(arrays[f"starts{block}"], arrays[f"links{block}"]) for block in range(len(arrays) // 2)]


def _teachers_digest(settings: Distillation) -> bytes:
    digest = hashlib.sha256(f"{CACHE_FORMAT}{settings.combine}".encode())
    for name in map(checkpoint_name, settings.teachers):
        folder = Path(name if Path(name).is_dir() else snapshot_download(name))
        for path in [folder / "config.json", *sorted(folder.glob("model*.safetensors"))]:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


def _file_name(teachers: bytes, scheme: str, document: Document, example: Example) -> str:
    """Depends on all that the teachers see, and on nothing of the student's tokenizer."""
    digest = hashlib.sha256(teachers + f"{scheme}\0{document.text}".encode("utf-8", "replace"))
    for block in example.blocks:
        for array in (block.features[:, :-1], block.labels, block.heads, block.candidates, block.start_mask):
            digest.update(array.tobytes())
    return f"{digest.hexdigest()[:32]}.safetensors"


def _batches(examples: Sequence[Example], most_blocks: int) -> Iterator[list[int]]:
    """Documents of about one length go together."""
    batch: list[int] = []
    for index in sorted(range(len(examples)), key=lambda at: sum(len(b.edges) for b in examples[at].blocks)):
        if batch and (len(batch) + 1) * len(examples[index].blocks) > most_blocks:
            yield batch
            batch = []
        batch.append(index)
    yield from [batch] if batch else []


def _views(
    teachers: list[tuple[Any, Any]], documents: list[Document], scheme: str, workers: int
) -> list[list[Example]]:
    """The documents as each teacher reads them. Teachers that read alike share the work."""
    made: dict[Any, list[Example]] = {}
    views = []
    for model, tokenizer in teachers:
        config = model.config
        habits = (config.window_length, config.encoder_input, config.use_pair_features, config.scheme_index(scheme))
        key = (tokenizer.backend_tokenizer.to_str(), habits)
        if key not in made:
            made[key] = make_examples(ExampleMaker(config, tokenizer), [(documents, habits[-1])], workers)[0]
        views.append(made[key])
    return views


def _combine(outputs: list[torch.Tensor], how: str) -> np.ndarray:
    """As `ensemble.combine`, on the teachers' device."""
    stacked = torch.stack(outputs)
    joined = stacked.logsumexp(0) if how == "average" else stacked.amax(0)
    return joined.log_softmax(-1).clamp(min=MASKED).half().cpu().numpy()


def _label(teachers: list[tuple[Any, Any]], views: list[list[Example]], paths: list[Path], how: str, bar: tqdm) -> None:
    device = teachers[0][0].device
    for batch in _batches(views[0], _BLOCKS_A_GPU_BATCH if device.type == "cuda" else 1):
        with torch.inference_mode(), torch.autocast("cuda", torch.float16, device.type == "cuda"):
            outputs = [
                model(Batch.of([view[index].blocks for index in batch], device))
                for (model, _), view in zip(teachers, views, strict=True)
            ]
            rows = zip(
                _combine([o.starts for o in outputs], how), _combine([o.links for o in outputs], how), strict=True
            )
        for index in batch:
            arrays = {}
            for number, (block, (starts, links)) in enumerate(zip(views[0][index].blocks, rows, strict=False)):
                arrays[f"starts{number}"] = starts[: len(block.heads)].copy()
                arrays[f"links{number}"] = links[: len(block.heads), : 1 + len(block.candidates)].copy()
            with replacing(paths[index]) as temporary:
                save_file(arrays, temporary)
        bar.update(len(batch))


def add_teacher_outputs(
    corpora: list[tuple[str, list[Document], list[Example]]],
    settings: Distillation,
    student: HeadCorefConfig,
    cache: Path,
    accelerator: Accelerator,
    workers: int,
) -> list[list[Example]]:
    """The examples of each (scheme, documents, examples), each with the file that holds its teacher's outputs."""
    configs = [HeadCorefConfig.from_pretrained(checkpoint_name(name)) for name in settings.teachers]
    for name, config in zip(settings.teachers, configs, strict=True):
        if hasattr(config, "span_ratio"):
            raise InputError(f"distillation.teachers: {name} is a span ranker, which has no pointers to teach")
    check_same_layout([student, *configs])
    digest = _teachers_digest(settings)
    wanted: dict[str, dict[Path, Document]] = {}
    taught: list[list[Example]] = []
    for scheme, documents, examples in corpora:
        paths = [cache / _file_name(digest, scheme, *pair) for pair in zip(documents, examples, strict=True)]
        taught.append([replace(example, teacher=path) for example, path in zip(examples, paths, strict=True)])
        own = list(zip(paths, documents, examples, strict=True))[accelerator.process_index :: accelerator.num_processes]
        wanted.setdefault(scheme, {}).update({path: d for path, d, e in own if e.blocks and not path.exists()})
    if total := sum(map(len, wanted.values())):
        cache.mkdir(parents=True, exist_ok=True)
        teachers = [
            (model.to(accelerator.device), tokenizer) for model, tokenizer in map(load_checkpoint, settings.teachers)
        ]
        with (
            tqdm(total=total, desc="teachers", unit="doc", disable=not accelerator.is_main_process) as bar,
            accelerator.autocast(),
        ):
            for scheme, missing in wanted.items():
                _label(
                    teachers,
                    _views(teachers, list(missing.values()), scheme, workers),
                    list(missing),
                    settings.combine,
                    bar,
                )
    accelerator.wait_for_everyone()
    return taught
