"""Telling a file's format, and handing it to the library that reads it."""

import gzip
import io
import math
import re
import struct
from pathlib import Path

import charset_normalizer
import pandas as pd

from biasvar.core.errors import BiasvarError
from biasvar.tables import delimited, workbook
from biasvar.tables.arff import parse_arff
from biasvar.tables.header import Header
from biasvar.tables.raw_table import RawTable, of_frame, tidied
from biasvar.tables.source import TableSource
from biasvar.tables.stata import read_stata
from biasvar.text.notes import note

MAX_BYTES = 10**9
# With more candidates, a table with few non-ASCII words is often taken for the wrong one.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
# By the end of a file's name: what it is, and what makes a CSV file of it.
NOT_READ = {
    "sav|zsav|por": ("an SPSS file", "SPSS's File > Export"),
    "rdata|rda|rds": ("an R data file (RData or RDS)", "R's write.csv"),
    "sas7bdat|xpt": ("a SAS file", "pandas.read_sas and to_csv"),
    "mat": ("a MATLAB file", "MATLAB's writetable"),
    "npy|npz": ("a NumPy file", "numpy.savetxt"),
    "json|jsonl": ("a JSON file", "pandas.read_json and to_csv"),
    "feather|arrow": ("a Feather file", "pandas.read_feather and to_csv"),
    "ods|numbers": ("an OpenDocument or Numbers spreadsheet", "its program's Save As or Export"),
}


def read_file(path: str, source: TableSource) -> RawTable:
    for endings, (what, converter) in NOT_READ.items():
        if re.search(rf"\.({endings})(\.gz)?$", path, re.IGNORECASE):
            raise BiasvarError(f"{path} is {what}; convert it to CSV with {converter}")
    header = Header(path, source.outcome, source.header)
    try:
        content = _content(path)
        if content.startswith(b"PAR1"):
            return of_frame(path, _read_parquet(content))
        if re.match(rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01", content):
            return read_stata(path, content, source)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return tidied(path, *workbook.read(content, header, source.sheet, 2 * MAX_BYTES))
        return _of_text(content, header, source)
    except ImportError:
        raise BiasvarError(f"{path} is Parquet, which needs: pip install pyarrow") from None
    except BiasvarError:
        raise
    except struct.error:
        raise BiasvarError(f"{path} cannot be read: it is truncated or damaged") from None
    except (OSError, EOFError, ValueError, LookupError, NotImplementedError) as error:
        raise BiasvarError(f"{path} cannot be read: {error}") from None


def _content(path: str) -> bytes:
    with Path(path).open("rb") as file:
        is_packed = file.peek(2).startswith(b"\x1f\x8b")
        content = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise BiasvarError(f"{path} is larger than the limit of {MAX_BYTES // 10**6:,} MB")
    return content


def _of_text(content: bytes, header: Header, source: TableSource) -> RawTable:
    path = header.path
    text, encoding = _decoded(path, content, source.encoding)
    if re.search(r"(?im)^\W?@relation\b", text[: 10**6]):
        raw = of_frame(path, parse_arff(text))
    else:
        raw = delimited.read(text, header, source)
    if not (source.encoding or encoding.startswith("utf")):
        raw.guessed_encoding = encoding
        raw.notes.append(note("encoding", path=path, encoding=encoding))
    return raw


def _decoded(path: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding:
        return content.decode(encoding), encoding
    # A table is not prose, so no reading is too untidy; and valid UTF-8 is never an accident.
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    if not readings:
        raise BiasvarError(f"{path} is not text; save it as CSV or xlsx, or set `encoding`")
    is_utf_8 = any("utf_8" in reading.could_be_from_charset for reading in readings)
    reading = readings["utf_8"] if is_utf_8 else readings[0]
    return str(reading), "utf_8" if is_utf_8 else reading.encoding


def _read_parquet(content: bytes) -> pd.DataFrame:
    """A named index was a column before pandas saved it, and is read as one."""
    frame = pd.read_parquet(io.BytesIO(content))
    names = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(names) if names else frame
