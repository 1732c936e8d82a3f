"""`data=`: turning whole objects into attachments."""

import base64
import mimetypes
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic_core import PydanticSerializationError

from timon_lab.api.blocking import Api
from timon_lab.home import typed_path
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import UPLOAD_BYTES
from timon_lab.model.missions import Attachment

from .values import is_a, json_text, png_of

Data = Mapping[str, Any] | None
NAME = re.compile(r"\w{1,50}")
INLINE_CHARACTERS = 2000
PIECE_BYTES = 6_000_000
TABLE_COLUMNS = 1000
KINDS = "a DataFrame, Series, array, figure, image, Path, text, bytes or anything that JSON can hold"


@dataclass(frozen=True)
class Parcel:
    attachment: Attachment
    content: IO[bytes] | None = None
    """None for text that goes into the message."""

    def pieces(self) -> Iterator[str]:
        assert self.content is not None
        with self.content as file:
            file.seek(0)
            yield base64.b64encode(file.read(PIECE_BYTES)).decode()
            while piece := file.read(PIECE_BYTES):
                yield base64.b64encode(piece).decode()

    def send(self, api: Api, started: Callable[[str], object]) -> Attachment:
        if self.content is None:
            return self.attachment
        pieces = self.pieces()
        started(upload_id := api.client.upload(next(pieces)).id)
        for piece in pieces:
            api.client.upload(piece, upload_id=upload_id)
        return self.attachment.model_copy(update={"upload": upload_id})


def _file(name: str, write: Callable[[IO[bytes]], object]) -> Parcel:
    """`write` may return a note for the agent."""
    file: IO[bytes] = SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115 (closed once it is sent)
    note = write(file)
    return _opened(name, file, note if isinstance(note, str) else None)


def _opened(name: str, file: IO[bytes], note: str | None) -> Parcel:
    if file.seek(0, os.SEEK_END) > UPLOAD_BYTES:
        file.close()
        raise TimonError(
            "quota", f"{name} is over {UPLOAD_BYTES / 1e9:g} GB. Name its path in the prompt instead."
        )
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Parcel(Attachment(name=name, media_type=media_type, note=note), file)


def _text(name: str, suffix: str, text: str) -> Parcel:
    content = text.encode(errors="replace")
    if len(text) <= INLINE_CHARACTERS:
        return Parcel(Attachment(name=name, text=content.decode()))
    note = f"{len(text):,} characters. It starts: {content.decode()[:300]}"
    return _file(name + suffix, lambda file: file.write(content) and note)


def _tabular(name: str, value: Any) -> list[Parcel]:
    import numpy
    import pandas
    import pyarrow

    from .frames import write_array, write_frame

    parcels = []
    if isinstance(value, numpy.ndarray):
        is_table = 0 < value.ndim <= 2 and (value.ndim == 1 or value.shape[1] <= TABLE_COLUMNS)
        # Only a table keeps objects and a mask without pickle.
        if not (is_table and (value.dtype.hasobject or numpy.ma.isMaskedArray(value))):
            parcels.append(_file(f"{name}.npy", lambda file: write_array(value, file)))
        if not is_table:
            return parcels
        frame = pandas.DataFrame(value)
    elif isinstance(value, pandas.MultiIndex):
        frame = value.to_frame(index=False, allow_duplicates=True)
    elif isinstance(value, pandas.Series | pandas.Index):
        frame = pandas.Series(value).to_frame(name if value.name is None else value.name)
    else:
        frame = (
            value
            if isinstance(value, pandas.DataFrame)
            else pyarrow.table(value).to_pandas(integer_object_nulls=True)
        )
    return [*parcels, _file(f"{name}.parquet", lambda file: write_frame(frame, file))]


def _pack(name: str, value: Any) -> list[Parcel]:
    if isinstance(value, str):
        return [_text(name, ".txt", value)]
    if isinstance(value, bytes | bytearray):
        return [_file(f"{name}.bin", lambda file: file.write(value))]
    if isinstance(value, os.PathLike):
        path = typed_path(value)
        return [_opened(name + path.suffix.lower(), path.open("rb"), f"A copy of {path.name}")]
    tabular = is_a(value, "numpy", "ndarray") or is_a(value, "pandas", "Index")
    if tabular or hasattr(type(value), "__arrow_c_stream__") or is_a(value, "pandas", "Series"):
        return _tabular(name, value)
    if picture := png_of(value):
        return [_file(f"{name}.png", lambda file: file.write(picture))]
    if isinstance(value, Iterator):
        raise TypeError("reading it would use it up, so make it a list first")
    return [_text(name, ".json", json_text(value))]


def pack(data: Data) -> list[Parcel]:
    if data is None:
        return []
    if not isinstance(data, Mapping):
        raise TimonError("invalid", 'Give the data a name: data={"sales": df}.')
    parcels, names = [], [str(name).lower() for name in data]
    for name, value in data.items():
        if not isinstance(name, str) or not NAME.fullmatch(name) or names.count(name.lower()) > 1:
            rule = "Use up to 50 letters, digits and _, different from the others in any letter case."
            raise TimonError("invalid", f"{name!r} cannot name data. {rule}")
        try:
            parcels += _pack(name, value)
        except OSError as error:
            raise TimonError(
                "invalid", f"The data {name!r} cannot be read: {error}. Check the path."
            ) from None
        except (PydanticSerializationError, RecursionError, TypeError, ValueError) as error:
            why = f"The data {name!r} cannot be handed over: {error}"
            raise TimonError("invalid", f"{why}. Pass {KINDS}.") from None
    return parcels
