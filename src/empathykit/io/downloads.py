"""Downloads a published file once, and trusts it only if its checksum is right."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.progress import meter

_CHUNK = 2**20


def cache_folder() -> Path:
    return Path(os.environ.get("EMPATHYKIT_CACHE") or user_cache_path("empathykit"))


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    def fetch(self) -> Path:
        path = cache_folder() / self.sha256[:12] / self.url.rsplit("/", 1)[1]
        if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256:
            return path
        by_hand = "download the file yourself and name it with --from."
        data = self.unverified(by_hand)
        if (found := hashlib.sha256(data).hexdigest()) != self.sha256:
            raise EmpathyKitError(
                f"{self.url} has the SHA-256 checksum {found}, not {self.sha256}, so it was not "
                f"kept. It was cut short or has changed. Try again, or {by_hand}"
            )
        with files.replacing(path) as file:
            file.write(data)
        return path

    def unverified(self, by_hand: str) -> bytes:
        """The file's content, neither checked nor kept. `by_hand` is the other way to get it."""
        import httpx2  # which, unlike urllib on many Macs, finds the certificates for https

        name, data = self.url.rsplit("/", 1)[1], bytearray()
        try:
            with httpx2.stream("GET", self.url, timeout=60, follow_redirects=True) as answer:
                answer.raise_for_status()
                is_packed = "Content-Encoding" in answer.headers  # then its length is not known
                size = 0 if is_packed else int(answer.headers.get("Content-Length") or 0)
                with meter(f"Downloading {name} (MB)", -(-size // _CHUNK) or None) as advance:
                    for chunk in answer.iter_bytes(_CHUNK):
                        data += chunk
                        files.check_size(len(data), self.url)
                        advance(1)
        except httpx2.HTTPError as error:
            is_answer = isinstance(error, httpx2.HTTPStatusError)
            cause = f"{answer.status_code} {answer.reason_phrase}" if is_answer else error
            raise EmpathyKitError(
                f"{self.url} could not be downloaded ({cause}). Check the connection, or {by_hand}"
            ) from None
        return bytes(data)
