"""Resolves texts on a local Ray with two workers, and kills one of them in the middle of a batch."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import ray

import headcoref
from headcoref_core.integrations import ray_data

folder, texts = Path(sys.argv[1]), json.load(sys.stdin)


class Watched(ray_data.ResolveBatch):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        with (folder / "loads").open("a") as file:
            print(os.getpid(), file=file)

    def __call__(self, table):
        result = super().__call__(table)
        if 300 in table["number"].to_pylist():
            with suppress(FileExistsError), (folder / "killed").open("x") as file:
                print(os.getpid(), end="", file=file, flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
        return result


ray_data.ResolveBatch = Watched
ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=200_000_000)
try:
    ray.data.DataContext.get_current().wait_for_min_actors_s = 300
    rows = [{"number": number, "text": texts[number % len(texts)]} for number in range(640)]
    resolved = headcoref.map_ray(ray.data.from_items(rows, override_num_blocks=10), workers=2, device="cpu")
    (folder / "rows.json").write_text(json.dumps(resolved.take_all()))
finally:
    ray.shutdown()
