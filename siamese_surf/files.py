"""Writing files so that a failure loses nothing and no image is overwritten, and noticing when a file changes."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from siamese_surf.errors import SiameseSurfError

PARTIAL_PREFIX = ".partial-"
CHECKSUM_BLOCK_BYTES = 2**20


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix. Once written, it replaces `path` in one step, or not at all."""
    target = Path(path)
    if target.is_dir():
        raise SiameseSurfError(f"{target} is a folder; name a file to write")
    if target.exists() and not target.is_file():  # A device or a pipe, such as /dev/stdout.
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL_PREFIX}{os.urandom(6).hex()}{target.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename not in (None, str(partial)):
            raise
        raise SiameseSurfError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] | None = None) -> None:
    """Refuse, before any long work, an output that is a folder or would replace an image.

    An output that is itself a picture may replace an earlier one: pass the `inputs`, and only those are protected.
    """
    from siamese_surf.images.formats import file_format

    target = Path(path)
    if target.is_dir():
        raise SiameseSurfError(f"{target} is a folder; name a file to write")
    if not target.is_file():
        return
    if inputs is None:
        protected = file_format(target) is not None
    else:
        protected = any(Path(source).exists() and target.samefile(source) for source in inputs)
    if protected:
        raise SiameseSurfError(f"{target} is one of your images, and is never overwritten; name another file to write")


def file_stamp(status: os.stat_result) -> str:
    """Differs after any write, even one that puts the modification time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def file_checksum(path: Path) -> int:
    """CRC-32, against damage."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(CHECKSUM_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
