"""As much of the Hugging Face hub's HTTP interface as loading a dataset takes."""

import hashlib
import re
from urllib.parse import parse_qs, unquote, urlsplit

_ROUTE = re.compile(r"(?:/api)?(?:/datasets|/models)?/([^/]+/[^/]+)(?:/([a-z-]+)/([^/]+)/?(.*))?")


def get_hub_environment(base_url, cache_directory):
    """Return the variables that point a subprocess at `base_url`, overriding inherited ones."""
    return {
        "HF_ENDPOINT": base_url,
        "HF_HOME": str(cache_directory),
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_ETAG_TIMEOUT": "60",
        "HF_HUB_OFFLINE": "0",
    }


def sha(content):
    return hashlib.sha1(content).hexdigest()


def hub(repositories):
    """`repositories` maps a name and a revision to files."""
    commits = {key: sha(repr(key).encode()) for key in repositories}

    def respond(address, body):
        match = _ROUTE.fullmatch(urlsplit(address).path)
        name, action, revision, path = (
            (unquote(g or "") for g in match.groups()) if match else [""] * 4
        )
        keys = [k for k, c in commits.items() if k[0] == name and (revision or "main") in (k[1], c)]
        if not keys:
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        files, commit = repositories[keys[0]], commits[keys[0]]
        listing = [
            {"type": "file", "path": file, "size": len(content), "oid": sha(content)}
            for file, content in files.items()
        ]
        if action in ("", "revision"):
            return 200, {"id": name, "sha": commit, "siblings": [{"rfilename": f} for f in files]}
        if action == "tree" and not path:
            return 200, listing
        if action == "paths-info":
            wanted = parse_qs(body.decode()).get("paths", [])
            return 200, [entry for entry in listing if entry["path"] in wanted]
        if action == "resolve" and path in files:
            return 200, files[path], {"ETag": f'"{sha(files[path])}"', "X-Repo-Commit": commit}
        return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}

    return respond
