"""A file's bytes, as text to edit and back."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import shutil
import tempfile
import tokenize
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Original:
    """A file as it was read."""

    path: str
    content: bytes
    encoding: str

    @classmethod
    def read(cls, path: str) -> Original:
        content = Path(path).read_bytes()
        return cls(path, content, tokenize.detect_encoding(io.BytesIO(content).readline)[0])

    @property
    def text(self) -> str:
        """With the file's own line ends."""
        return self.content.decode(self.encoding)

    def replace(self, text: str) -> None:
        """Write the file whole or not at all. Raises OSError."""
        # Renaming would get past a read-only mode, and so would root.
        if not (os.access(self.path, os.W_OK) and os.stat(self.path).st_mode & 0o222):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        content = text.encode(self.encoding)
        descriptor, temporary = tempfile.mkstemp(prefix=".spawnsafe-", dir=os.path.dirname(self.path))
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            status = os.stat(self.path)
            with contextlib.suppress(AttributeError, PermissionError):  # Windows has no owners to keep.
                os.chown(temporary, status.st_uid, status.st_gid)
            shutil.copymode(self.path, temporary)
            if Path(self.path).read_bytes() != self.content:
                raise OSError(errno.EBUSY, "it changed while it was being fixed")
            os.replace(temporary, self.path)
        finally:
            Path(temporary).unlink(missing_ok=True)
