"""Open a path, bytes or a DataFrame, and tell the format by the content rather than the suffix."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ddmo.config import ReadOptions
from ddmo.data.delimited import read_delimited
from ddmo.data.grid import Cells, check_names
from ddmo.data.limits import check_size, check_width
from ddmo.data.workbook import read_workbook
from ddmo.errors import DataError

_PACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_CHUNK = 2**24


def open_cells(source: Any, options: ReadOptions, target: str | None) -> Cells:
    if isinstance(source, pd.DataFrame):
        return _frame_cells(source, [])
    data = _unpack(_read_bytes(source))
    if data.startswith(_PARQUET):
        return _frame_cells(_read_parquet(data), ["Read as Parquet."])
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return read_workbook(data, options.sheet, target)
    return read_delimited(data, options.encoding)


def _read_bytes(source: Any) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        check_size(len(source))
        return bytes(source)
    if not isinstance(source, str | PathLike):
        raise DataError(f"A table cannot be read from a {type(source).__name__}; pass a path or a pandas DataFrame.")
    try:
        path = Path(source).expanduser()
        check_size(path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read() if path.is_file() else _read_within_limit(stream)
    except OSError as error:
        raise DataError(f"The file {source} cannot be opened ({error.strerror}); check the path.") from None


def _read_within_limit(stream: IO[bytes]) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        check_size(data.tell() + len(chunk))
        data.write(chunk)
    return data.getvalue()


def _unpack(data: bytes) -> bytes:
    try:
        for magic, packer in _PACKERS.items():
            if re.match(magic, data):
                with packer.open(io.BytesIO(data)) as stream:
                    return _unpack(_read_within_limit(stream))
        return _unzip(data) if data.startswith(_ZIP) else data
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise DataError("The file is damaged, cut short or locked; save or download it again.") from None


def _unzip(data: bytes) -> bytes:
    """The one file in an archive. A workbook is an archive too, and is given back as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            return data
        if len(names) != 1:
            raise DataError(f"The archive holds {len(names)} files; unpack it and choose the table.")
        return _unpack(archive.read(names[0]))


def _read_parquet(data: bytes) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_names(file.schema_arrow.names)
        check_size(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        batches, size = [], 0
        for batch in file.iter_batches():  # repeated values unpack to far more than the metadata says
            check_size(size := size + batch.nbytes)
            batches.append(batch)
        frame = pa.Table.from_batches(batches, file.schema_arrow).to_pandas()
    except (pa.ArrowException, OSError):
        raise DataError("The Parquet file is damaged or cut short; save or download it again.") from None
    return frame.reset_index() if all(name and name not in frame for name in frame.index.names) else frame


def _frame_cells(frame: pd.DataFrame, notes: list[str]) -> Cells:
    check_width(frame.shape[1])
    names = [str(name) for name in frame.columns]
    check_names(names)
    columns = [column.infer_objects() for _, column in frame.reset_index(drop=True).items()]
    return Cells(dict(zip(names, columns, strict=True)), notes, typed=True)
