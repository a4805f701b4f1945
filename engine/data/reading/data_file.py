"""The bytes to be read, and what messages call them."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from engine.messages import UserError


@dataclass(frozen=True)
class DataFile:
    """A file, or pasted cells if `path` is None. A file is streamed, so that it need not fit in memory twice."""

    path: Path | None
    pasted: bytes = b""

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path else len(self.pasted)

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.path else io.BytesIO(self.pasted)

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @property
    def name(self) -> str:
        return f'"{self.path.name}"' if self.path else "The pasted text"

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    def damaged(self, kind: str) -> UserError:
        return UserError(
            "damaged_file",
            f"{self.name} cannot be read as {kind}. It may be damaged, or its download may have stopped early. "
            "Fetch or export it again.",
        )

    def locked(self) -> UserError:
        return UserError("password", f"{self.name} is protected by a password. Save a copy without one, and open that.")

    def empty(self) -> UserError:
        return UserError("no_rows", f"{self.name} holds no rows of data. Check that it is the right one.")
