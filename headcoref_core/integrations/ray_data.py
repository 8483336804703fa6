"""Ray Data, with one model in each actor."""

from typing import Any

from ..light import load
from .columns import check_columns, result_columns, result_schema

_DOCUMENTS_A_BATCH = 64


class ResolveBatch:
    def __init__(self, column: str, options: dict[str, Any]) -> None:
        self.column, self.coref = column, load(**options)
        self.schema = result_schema(self.coref)

    def __call__(self, table: Any) -> Any:
        import pyarrow

        check_columns(table.column_names, self.column, self.schema)
        columns = result_columns(table[self.column].to_pylist(), self.coref, self.schema.names)
        for field in self.schema:
            table = table.append_column(field, pyarrow.array(columns[field.name], field.type))
        return table


def map_ray(dataset: Any, column: str = "text", *, workers: int, threads: int = 1, **options: Any) -> Any:
    """A Ray `Dataset` with the results as new columns. Ray replaces an actor that dies, and repeats its batch."""
    from ray.data import ActorPoolStrategy

    return dataset.map_batches(
        ResolveBatch,
        fn_constructor_args=(column, {**options, "threads": threads}),
        compute=ActorPoolStrategy(size=workers),
        batch_format="pyarrow",
        batch_size=_DOCUMENTS_A_BATCH,
        num_cpus=threads,
        num_gpus=int(str(options.get("device")).startswith("cuda")),
    )
