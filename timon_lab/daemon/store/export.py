"""Writing the public views as Parquet files."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from timon_lab.model.errors import TimonError
from timon_lab.model.system import ExportedView

from .database import Connection
from .masked import masked_batch
from .view_parts import View
from .views import VIEWS

# Few rows at a time, because one message can be long.
BATCH_ROWS = 256
ROW_GROUP_BYTES = 16_000_000


def export_views(cursor: Connection, folder: str, require_open: Callable[[], None]) -> list[ExportedView]:
    """No file in `folder` is replaced until every new one is on the disk."""
    targets = _targets(folder)
    cursor.execute("BEGIN TRANSACTION READ ONLY")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".timon-export-") as drafts:
        exported = []
        for view, target in targets.items():
            draft = Path(drafts, target.name)
            rows = _write(cursor, view, draft, require_open)
            if target.exists():
                shutil.copymode(target, draft)
            exported.append(
                ExportedView(view=view.name, path=str(target), rows=rows, size=draft.stat().st_size)
            )
        for target in targets.values():
            Path(drafts, target.name).replace(target)
    return exported


def require_folder(folder: str) -> Path:
    """One to write into, which is made if it is missing."""
    if not Path(folder).is_absolute() or "\0" in folder:
        raise TimonError("invalid", f"Give the folder as an absolute path, not {folder!r}.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise TimonError("invalid", f"A file is in the way of {folder}. Name a folder.") from None
    except OSError as error:
        raise TimonError.from_disk(error) from error
    return Path(folder)


def _targets(folder: str) -> dict[View, Path]:
    require_folder(folder)
    targets = {view: Path(folder, f"{view.name}.parquet") for view in VIEWS}
    for target in targets.values():
        if target.is_dir():
            raise TimonError("conflict", f"{target} is a folder. Move it, or export to another place.")
    return targets


def _write(cursor: Connection, view: View, path: Path, require_open: Callable[[], None]) -> int:
    """Through Arrow, because DuckDB itself is barred from every file."""
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    reader = cursor.sql(f"FROM main.{view.name}").to_arrow_reader(BATCH_ROWS)
    fields = zip(reader.schema, view.columns, strict=True)
    schema = pyarrow.schema(
        [field.with_metadata({"comment": column.comment}) for field, column in fields],
        {"comment": view.comment},
    )
    rows, size, group = 0, 0, []
    with path.open("wb") as file:
        with ParquetWriter(file, schema, compression="zstd") as writer:
            for batch in reader:
                require_open()
                group.append(masked_batch(batch))
                rows, size = rows + batch.num_rows, size + batch.nbytes
                if size >= ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group, schema))
                    size, group = 0, []
            if group:
                writer.write_table(pyarrow.Table.from_batches(group, schema))
        file.flush()
        os.fsync(file.fileno())
    return rows
