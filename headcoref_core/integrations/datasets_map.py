"""`datasets.map`, batched and on several processes."""

from typing import Any

from ..calls import Coref
from ..light import load
from ..runtime.resolver import allowed_cores
from .columns import check_columns, result_columns, result_schema

_DOCUMENTS_A_BATCH = 64


def _mapped(dataset: Any, column: str, coref: Coref, num_proc: int | None) -> Any:
    from datasets import Features, IterableDataset

    if isinstance(dataset, dict):
        return type(dataset)({name: _mapped(split, column, coref, num_proc) for name, split in dataset.items()})
    is_stream, schema = isinstance(dataset, IterableDataset), result_schema(coref)
    if is_stream and num_proc not in (None, 1):
        raise ValueError("A streaming dataset takes no num_proc. Read it through a DataLoader with num_workers.")
    # A stream may not know its columns before its first row.
    check_columns(dataset.column_names or list(next(iter(dataset), [column])), column, schema)
    return dataset.with_format(None).map(
        result_columns,
        input_columns=column,
        fn_kwargs={"coref": coref, "names": schema.names},
        features=dataset.features and Features({**dataset.features, **Features.from_arrow_schema(schema)}),
        batched=True,
        batch_size=_DOCUMENTS_A_BATCH,
        **({} if is_stream else {"num_proc": num_proc}),
    )


def map_dataset(dataset: Any, column: str = "text", *, num_proc: int | None = None, **options: Any) -> Any:
    """A dataset, streaming or not, or a dict of them, with the results as new columns. It takes `load`'s options."""
    if num_proc is not None and num_proc > 1:
        # A forked process cannot use its parent's GPU.
        options = {"device": "cpu", "threads": max(1, allowed_cores() // num_proc), **options}
    return _mapped(dataset, column, load(**options), num_proc)
