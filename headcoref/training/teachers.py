"""Run the teachers once over the training documents, and keep their outputs on disk."""

import hashlib
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from headcoref_core.atomic import replacing
from headcoref_core.blocks.features import SUBWORD_COLUMN
from headcoref_core.blocks.inputs import MASKED, BlockScores
from headcoref_core.corpora import Document
from headcoref_core.errors import InputError
from headcoref_core.runtime.calls import DEFAULT_BATCH_SIZE, in_batches
from headcoref_core.runtime.checkpoint_files import checkpoint_name
from headcoref_core.runtime.ensemble import check_same_layout
from headcoref_core.runtime.resolver import Resolver

from ..hub.configuration_headcoref import HeadCorefConfig
from ..loading import load
from .examples import Example
from .recipe import Distillation

# Part of each file's name, so that files in an older layout are never read.
CACHE_FORMAT = 1


def read_teacher(path: Path) -> list[BlockScores]:
    try:
        arrays = load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path}: damaged teacher outputs ({error}). Delete the file and run again.") from None
    blocks = range(sum(name.startswith("links") for name in arrays))
    return [BlockScores(arrays[f"starts{n}"], arrays[f"links{n}"], traits=arrays.get(f"traits{n}")) for n in blocks]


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
        features = np.delete(block.features, SUBWORD_COLUMN, axis=1)
        for array in (features, block.labels, block.heads, block.candidates, block.start_mask):
            digest.update(array.tobytes())
    return f"{digest.hexdigest()[:32]}.safetensors"


def _label(teachers: Resolver, scheme: str, documents: dict[Path, Document], bar: tqdm) -> None:
    paths = iter(documents)
    for batch in in_batches(documents.values(), DEFAULT_BATCH_SIZE):
        layouts = teachers.lay_out(batch)
        scores = teachers.scorer.score(layouts, scheme)
        for layout in layouts:
            arrays = {}
            for number, block in enumerate(islice(scores, len(layout.blocks))):
                arrays[f"starts{number}"] = block.starts.clip(min=MASKED).astype(np.float16, order="C")
                arrays[f"links{number}"] = block.links.clip(min=MASKED).astype(np.float16, order="C")
                if block.traits is not None:
                    arrays[f"traits{number}"] = block.traits.astype(np.float16, order="C")
            with replacing(next(paths)) as temporary:
                save_file(arrays, temporary)
        bar.update(len(batch))


def add_teacher_outputs(
    corpora: list[tuple[str, list[Document], list[Example]]],
    settings: Distillation,
    student: HeadCorefConfig,
    cache: Path,
    accelerator: Accelerator,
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
        teachers = load(settings.teachers, settings.combine, device=accelerator.device, threads=torch.get_num_threads())
        with tqdm(total=total, desc="teachers", unit="doc", disable=not accelerator.is_main_process) as bar:
            for scheme, missing in wanted.items():
                _label(teachers.resolver, scheme, missing, bar)
    accelerator.wait_for_everyone()
    return taught
