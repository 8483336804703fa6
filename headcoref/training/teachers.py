"""Run the teachers once over the training documents, and keep their outputs on disk."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.numpy import load, save
from tqdm.auto import tqdm

from headcoref_core.blocks.features import SUBWORD_COLUMN
from headcoref_core.blocks.inputs import MASKED, BlockScores
from headcoref_core.cache import Cache, key_of, read_entry
from headcoref_core.calls import DEFAULT_BATCH_SIZE, in_batches
from headcoref_core.corpora import Document
from headcoref_core.errors import InputError
from headcoref_core.runtime.checkpoint_files import checkpoint_folder, read_settings
from headcoref_core.runtime.ensemble import Ensemble, check_same_layout
from headcoref_core.runtime.resolver import Resolver

from ..hub.backends import choose_backend
from ..hub.configuration_headcoref import HeadCorefConfig
from ..hub.pretrained import naming_failed_write
from ..loading import load_checkpoint
from .examples import Example
from .recipe import Distillation

# Part of each key, so that entries in an older layout are never read.
CACHE_FORMAT = 2


def read_teacher(path: Path) -> list[BlockScores]:
    if (entry := read_entry(path)) is None:
        raise InputError(f"{path}: these teacher outputs were lost or damaged during the run. Run again to resume.")
    return [BlockScores(**load(block)) for block in entry.values()]


def _teachers_key(folders: list[Path], combine: str) -> str:
    files = (path for at in folders for path in [at / "config.json", *sorted(at.glob("model*.safetensors"))])
    return key_of(chain([f"{CACHE_FORMAT}{combine}"], map(Path.read_bytes, files)))


def _document_key(teachers: str, scheme: str, document: Document, example: Example) -> str:
    """Depends on all that the teachers see, and on nothing of the student's tokenizer."""
    parts: list[str | np.ndarray] = [teachers, scheme, document.text]
    for block in example.blocks:
        features = np.delete(block.features, SUBWORD_COLUMN, axis=1)
        parts += [features, block.labels, block.heads, block.candidates, block.start_mask]
    return key_of(parts)


def _load_teachers(folders: list[Path], combine: str, device: torch.device) -> Resolver:
    """Not through a pipeline, which ignores its device once there is a process group."""
    threads, loaded = torch.get_num_threads(), map(load_checkpoint, folders)
    members = [choose_backend(model.to(device).eval(), tokenizer, "auto", threads) for model, tokenizer in loaded]
    return Resolver(Ensemble(members, combine) if len(members) > 1 else members[0], threads)


def _stored(block: BlockScores) -> bytes:
    arrays = {name: array for name, array in vars(block).items() if array is not None}
    return save({name: array.clip(min=MASKED).astype(np.float16, order="C") for name, array in arrays.items()})


def _label(teachers: Resolver, scheme: str, documents: dict[str, Document], cache: Cache, bar: tqdm) -> None:
    keys = iter(documents)
    for batch in in_batches(documents.values(), DEFAULT_BATCH_SIZE):
        layouts = teachers.lay_out(batch)
        scores = teachers.scorer.score(layouts, scheme)
        for layout in layouts:
            blocks = enumerate(islice(scores, len(layout.blocks)))
            with naming_failed_write(cache.folder):
                cache.put(next(keys), {f"{number}.safetensors": _stored(block) for number, block in blocks})
        bar.update(len(batch))


def add_teacher_outputs(
    corpora: list[tuple[str, list[Document], list[Example]]],
    settings: Distillation,
    student: HeadCorefConfig,
    cache_folder: Path,
    accelerator: Accelerator,
) -> list[list[Example]]:
    """The examples of each (scheme, documents, examples), each with the file that holds its teacher's outputs."""
    folders = list(map(checkpoint_folder, settings.teachers))
    kinds, configs = zip(*map(read_settings, folders), strict=True)
    for name, kind in zip(settings.teachers, kinds, strict=True):
        if kind != HeadCorefConfig.model_type:
            raise InputError(f"distillation.teachers: {name} is a span ranker, which has no pointers to teach")
    check_same_layout([student, *configs])
    cache, teachers_key = Cache("teachers", cache_folder), _teachers_key(folders, settings.combine)
    wanted: dict[str, dict[str, Document]] = {}
    taught: list[list[Example]] = []
    for scheme, documents, examples in corpora:
        keys = [_document_key(teachers_key, scheme, *pair) for pair in zip(documents, examples, strict=True)]
        taught.append([replace(example, teacher=cache.path(key)) for example, key in zip(examples, keys, strict=True)])
        own = list(zip(keys, documents, examples, strict=True))[accelerator.process_index :: accelerator.num_processes]
        wanted.setdefault(scheme, {}).update({key: d for key, d, e in own if e.blocks and not cache.get(key)})
    if total := sum(map(len, wanted.values())):
        teachers = _load_teachers(folders, settings.combine, accelerator.device)
        teachers.config.analyser_cutoff = student.analyser_cutoff  # They must score the student's morphemes.
        with tqdm(total=total, desc="teachers", unit="doc", disable=not accelerator.is_main_process) as bar:
            for scheme, missing in wanted.items():
                _label(teachers, scheme, missing, cache, bar)
    accelerator.wait_for_everyone()
    return taught
