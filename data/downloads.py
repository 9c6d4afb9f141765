"""Downloads the raw files of a source."""

import logging
from collections.abc import Callable
from pathlib import Path

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from benczechmark.data.receipts import SUFFIX, Receipt, checksum
from benczechmark.utils.errors import UserError, causes, first_line, http_status
from benczechmark.utils.files import write_json


def retrying[T](step: Callable[[], T]) -> T:
    """Tries three times, unless the answer was a plain refusal."""
    attempts = Retrying(
        stop=stop_after_attempt(3),
        wait=wait_exponential(0.5),
        retry=retry_if_exception(_may_pass),
        reraise=True,
    )
    return attempts(step)


def _may_pass(error: BaseException) -> bool:
    if status := http_status(error):
        return status == 429 or status >= 500
    *_, root = causes(error)
    return isinstance(root, Exception) and not isinstance(root, UserError)


def download(url: str, path: Path, sha256: str | None) -> None:
    """The file appears whole or not at all, with a receipt beside it."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=60, chunk_size=1 << 20)
    try:
        retrying(lambda: pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader))
    except (OSError, ValueError) as error:
        raise UserError(
            f"{url} did not download: {first_line(error)}. Try again, or save it as {path}."
        ) from error
    write_json(receipt_of(path), Receipt(url, "", {path.name: checksum(path)}))


def receipt_of(path: Path) -> Path:
    return path.with_name(path.name + SUFFIX)
