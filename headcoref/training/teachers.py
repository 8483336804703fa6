"""Run the teachers once over the training documents, and keep their outputs on disk."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from multiprocessing import get_context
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
from headcoref_core.text.analysis import Passage

from ..hub.backends import choose_backend
from ..hub.configuration_headcoref import HeadCorefConfig
from ..hub.pretrained import naming_failed_write
from ..loading import load_checkpoint
from .examples import Example
from .lessons import Lesson
from .recipe import Distillation, Recipe

# Part of each key, so that entries in an older layout are never read.
CACHE_FORMAT = 3
# A scheme, and documents with their keys in the cache.
_Task = tuple[str, list[str], list[Passage]]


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


@dataclass
class _Labeller:
    """Writes what the teachers say of documents into the cache. Each process loads them at its first batch."""

    folders: list[Path]
    combine: str
    analyser_cutoff: float
    device: torch.device
    cache: Cache

    @cached_property
    def teachers(self) -> Resolver:
        teachers = _load_teachers(self.folders, self.combine, self.device)
        teachers.config.analyser_cutoff = self.analyser_cutoff  # They must score the student's morphemes.
        return teachers

    def __call__(self, task: _Task) -> int:
        scheme, keys, documents = task
        layouts = self.teachers.lay_out(documents)
        scores = self.teachers.scorer.score(layouts, scheme)
        for key, layout in zip(keys, layouts, strict=True):
            blocks = enumerate(islice(scores, len(layout.blocks)))
            with naming_failed_write(self.cache.folder):
                self.cache.put(key, {f"{number}.safetensors": _stored(block) for number, block in blocks})
        return len(keys)


_workers_labeller: list[_Labeller] = []


def _start_worker(labeller: _Labeller) -> None:
    torch.set_num_threads(1)
    _workers_labeller.append(labeller)


def _label_in_worker(task: _Task) -> int:
    return _workers_labeller[-1](task)


def _label(labeller: _Labeller, tasks: list[_Task], workers: int) -> Iterator[int]:
    """One process cannot analyse text as fast as a GPU scores it. They are spawned, as CUDA does not survive a fork."""
    if workers == 1 or labeller.device.type == "cpu":
        yield from map(labeller, tasks)
    else:
        with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (labeller,)) as pool:
            yield from pool.map(_label_in_worker, tasks)


def _tasks(wanted: dict[str, dict[str, Document]]) -> Iterator[_Task]:
    for scheme, missing in wanted.items():
        keys = iter(missing)
        for batch in in_batches(missing.values(), DEFAULT_BATCH_SIZE):
            yield scheme, list(islice(keys, len(batch))), batch


def _checked_folders(settings: Distillation, student: HeadCorefConfig) -> list[Path]:
    folders = list(map(checkpoint_folder, settings.teachers))
    kinds, configs = zip(*map(read_settings, folders), strict=True)
    for name, kind in zip(settings.teachers, kinds, strict=True):
        if kind != HeadCorefConfig.model_type:
            raise InputError(f"distillation.teachers: {name} is a span ranker, which has no pointers to teach")
    check_same_layout([student, *configs])
    sizes = {(c.link_pointer_size, c.match_size, c.use_pair_features) for c in (student, *configs)}
    if settings.hint and (len(folders) > 1 or len(sizes) > 1):
        raise InputError("distillation.hint: needs one teacher, whose antecedent pointer has the student's sizes")
    return folders


def add_teacher_outputs(
    lessons: list[Lesson], recipe: Recipe, student: HeadCorefConfig, accelerator: Accelerator
) -> None:
    """Give each example the file that holds its teachers' outputs."""
    settings = recipe.distillation
    assert settings is not None
    folders = _checked_folders(settings, student)
    cache = Cache("teachers", Path(settings.cache or Path(recipe.output, "teacher-cache")))
    teachers_key = _teachers_key(folders, settings.combine)
    wanted: dict[str, dict[str, Document]] = {}
    for lesson in lessons:
        scheme, pairs = lesson.corpus.scheme, list(zip(lesson.shown, lesson.examples, strict=True))
        keyed = [(_document_key(teachers_key, scheme, *pair), *pair) for pair in pairs]
        lesson.examples = [replace(example, teacher=cache.path(key)) for key, _, example in keyed]
        own = keyed[accelerator.process_index :: accelerator.num_processes]
        wanted.setdefault(scheme, {}).update({key: d for key, d, e in own if e.blocks and not cache.get(key)})
    if total := sum(map(len, wanted.values())):
        labeller = _Labeller(folders, settings.combine, student.analyser_cutoff, accelerator.device, cache)
        with tqdm(total=total, desc="teachers", unit="doc", disable=not accelerator.is_main_process) as bar:
            for done in _label(labeller, list(_tasks(wanted)), recipe.training.workers):
                bar.update(done)
    accelerator.wait_for_everyone()
