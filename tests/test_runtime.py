"""How the stages overlap: order, limits, errors, and results that none of it changes."""

import multiprocessing
import threading
from dataclasses import astuple
from functools import partial
from itertools import count, islice

import numpy as np
import pytest
from helpers import STORIES, layout_of, run_python, tiny_model

from headcoref.hub.graphs import graphs_of
from headcoref_core.runtime.onnx_backend import OnnxBackend
from headcoref_core.runtime.scorer import KeptTargets
from headcoref_core.runtime.working_ahead import JOBS_AHEAD_A_THREAD, work_ahead
from headcoref_core.settings import Settings
from headcoref_core.text.analysis import Passage

LONG = " ".join(story["text"] for story in STORIES)
PATIENCE = 30


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_jobs_are_done_once_and_given_in_order_on_at_most_that_many_threads(threads):
    done = []

    def job(number):
        done.append((number, threading.get_ident()))
        return number

    assert list(work_ahead((partial(job, number) for number in range(300)), threads)) == list(range(300))
    numbers, workers = zip(*done, strict=True)
    assert sorted(numbers) == list(range(300))
    assert len({*workers, threading.get_ident()}) <= threads


def test_the_caller_works_beside_its_helper():
    assert sorted(work_ahead([threading.Barrier(2, timeout=PATIENCE).wait] * 2, threads=2)) == [0, 1]


def test_a_helper_works_while_the_caller_makes_the_next_job():
    begun = threading.Event()

    def jobs():
        yield begun.set
        yield partial(bool, begun.wait(PATIENCE))

    assert list(work_ahead(jobs(), threads=2)) == [None, True]


def test_an_endless_stream_of_jobs_is_read_only_a_little_ahead():
    numbers = count()
    assert list(islice(work_ahead((partial(int, number) for number in numbers), threads=2), 3)) == [0, 1, 2]
    assert next(numbers) <= 3 + 2 * JOBS_AHEAD_A_THREAD


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ValueError, match="seven"):
        list(work_ahead([partial(int, text) for text in ("1", "seven", "3")], threads=2))


def test_an_interrupt_drops_the_jobs_that_have_not_begun():
    free, done = threading.Event(), []

    def jobs():
        yield partial(free.wait, PATIENCE)
        yield partial(done.append, "too late")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(work_ahead(jobs(), threads=2))
    free.set()
    list(work_ahead([threading.Barrier(2, timeout=PATIENCE).wait] * 2, threads=2))  # The helper is through its queue.
    assert done == []


def test_targets_are_held_only_while_a_later_block_lists_them():
    layout = layout_of(" ".join([LONG] * 4), Settings(block_length=32, recent_heads=4, memory_size=6))
    every, kept = np.arange(len(layout.heads) * 2, dtype=np.float32).reshape(-1, 2), KeptTargets(layout)
    assert len(layout.blocks) > 10
    for number, block in enumerate(layout.blocks, 1):
        np.testing.assert_array_equal(kept.of_candidates(block, every[block.heads]), every[block.candidates])
        listed = {head for later in layout.blocks[number:] for head in later.candidates.tolist()}
        assert set(kept.rows) == {head for head in listed if head < block.heads.stop}
        assert all(row.base is None for row in kept.rows.values())


def test_scores_are_the_same_to_the_bit_alone_or_in_company_on_any_number_of_threads(coref):
    bundled = coref.resolver.scorer
    texts = ["그는 왔다.", "", " ".join([LONG] * 12), "!", *(story["text"] for story in STORIES), LONG]
    layouts = coref.resolver.lay_out([Passage(text) for text in texts])
    assert sum(len(layout.spans) for layout in layouts) > 1024

    def bits(scores):
        return [array.tobytes() for block in scores for array in astuple(block) if array is not None]

    found = []
    for threads in (1, 3):
        backend = OnnxBackend(bundled.config, coref.tokenizer, bundled.graphs, threads)
        found.append(bits(backend.score(iter(layouts), None)))
        found.append([own for layout in layouts for own in bits(backend.score([layout], None))])
    assert all(own == found[0] for own in found)


def test_layouts_are_taken_only_as_the_network_nears_them(tokenizer):
    model = tiny_model(tokenizer)
    layout, taken = layout_of(" ".join([LONG] * 12), model.config), count()
    backend = OnnxBackend(model.config, tokenizer, graphs_of(model), threads=2)
    pointers = next(backend.point((layout for _ in taken), None))
    assert len(pointers.starts) == len(layout.heads)
    assert next(taken) <= 2 + 2 * JOBS_AHEAD_A_THREAD


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_fork_in_the_middle_of_a_stream_carries_it_on():
    script = f"""
import multiprocessing, headcoref_core
coref = headcoref_core.load(device="cpu", threads=2)
results = coref(iter([{LONG * 8!r}] * 4), batch_size=2)
first = next(results)
def rest():
    return list(results)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(rest).get({4 * PATIENCE}) == [first] * 3)
"""
    assert run_python("-c", script).stdout.strip() == b"True"
