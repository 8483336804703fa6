"""`datasets.map`, batched and on several processes."""

from typing import Any

from headcoref.loading import load

from ..runtime.resolver import allowed_cores
from .columns import check_columns, result_columns, result_schema

_DOCUMENTS_A_BATCH = 64


def map_dataset(dataset: Any, column: str = "text", *, num_proc: int | None = None, **options: Any) -> Any:
    """A `Dataset` or `DatasetDict` with the results as new columns. The options are those of `load`."""
    from datasets import Features

    if isinstance(dataset, dict):
        splits = {name: map_dataset(split, column, num_proc=num_proc, **options) for name, split in dataset.items()}
        return type(dataset)(splits)
    schema = result_schema(bool(options.get("rewrite")))
    check_columns(dataset.column_names, column, schema)
    if num_proc is not None and num_proc > 1:
        # A forked process cannot use its parent's GPU.
        options = {"device": "cpu", "threads": max(1, allowed_cores() // num_proc), **options}
    return dataset.with_format(None).map(
        result_columns,
        input_columns=column,
        fn_kwargs={"coref": load(**options), "names": schema.names},
        features=Features({**dataset.features, **Features.from_arrow_schema(schema)}),
        batched=True,
        batch_size=_DOCUMENTS_A_BATCH,
        num_proc=num_proc,
    )
