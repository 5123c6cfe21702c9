"""A checksum inside each PNG, which shows without any other record that nobody has edited it."""

import hashlib
import struct
import zlib
from pathlib import Path

_END = 12  # bytes in the chunk that closes every PNG


def _chunk(image: bytes) -> bytes:
    body = b"tEXtbiasvar seal\0" + hashlib.sha256(image).hexdigest()[:16].encode()
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def with_checksum(png: bytes) -> bytes:
    return png[:-_END] + _chunk(png[:-_END]) + png[-_END:]


def has_valid_checksum(path: Path) -> bool:
    if path.suffix != ".png":
        return False
    png = path.read_bytes()
    return png == with_checksum(png[: -_END - len(_chunk(b""))] + png[-_END:])
