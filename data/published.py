"""Downloads the public leaderboard's submissions."""

from pathlib import Path

from benczechmark.data.downloads import retrying
from benczechmark.data.sources import cache_folder, hub_failure
from benczechmark.utils.errors import UserError
from benczechmark.utils.files import write_json

DATASET = "CZLC/LLM_benchmark_data"
TITLES, TOURNAMENT = "submission_id_to_model_title.json", "tournament.json"
FETCHED = ".fetched.json"
"""Marks a copy as whole."""


def published_folder(data: Path | None) -> Path:
    return (data or cache_folder()) / DATASET.replace("/", "__")


def fetch_published(data: Path | None) -> Path:
    """Brings the copy up to date. Files that are there already are not downloaded again."""
    from huggingface_hub import HfApi, snapshot_download

    folder = published_folder(data)
    try:
        listing = retrying(lambda: HfApi().dataset_info(DATASET, timeout=30))
        wanted = {"allow_patterns": ["data/*.json", TITLES], "ignore_patterns": [f"*{TOURNAMENT}"]}
        place = {"repo_type": "dataset", "revision": listing.sha, "local_dir": folder}
        write_json(folder / FETCHED, None, replace=False)
        retrying(lambda: snapshot_download(DATASET, **place, **wanted))  # type: ignore[call-overload]
    except Exception as error:  # The hub's client has many kinds.
        raise UserError(f"{DATASET}: {hub_failure(error, DATASET)}") from error
    write_json(folder / FETCHED, listing.sha)
    return folder


def require_published(data: Path | None) -> Path:
    """Without a data folder, they are downloaded if the cache lacks them."""
    mark = (folder := published_folder(data)) / FETCHED
    if folder.is_dir() and not (mark.exists() and mark.read_text().strip() == "null"):
        return folder
    if data:
        raise UserError(
            f"{folder} is missing or not whole. Run `benczechmark fetch --published --data {data}`."
        )
    return fetch_published(None)
