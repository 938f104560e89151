"""Whether a store's server answers at all. MLflow would wait far longer to find out."""

import socket
from urllib.parse import urlsplit

from ddmo.errors import StoreError
from ddmo.tracking.location import Location

_PATIENCE_SECONDS = 2.0
_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306}


def check_reachable(location: Location) -> None:
    if location.remote and not _answers(str(location)):
        raise StoreError(f"The server {location} does not answer; check its address, and that it is running.")


def _answers(uri: str) -> bool:
    import requests

    try:
        parts = urlsplit(uri)
        if parts.scheme in ("http", "https"):
            requests.get(f"{uri.rstrip('/')}/health", timeout=_PATIENCE_SECONDS, allow_redirects=False).close()
        elif parts.hostname and (usual := _DATABASE_PORTS.get(parts.scheme.partition("+")[0])):
            socket.create_connection((parts.hostname, parts.port or usual), _PATIENCE_SECONDS).close()
    except requests.exceptions.SSLError:  # It is there, and MLflow may have been given its certificate.
        return True
    except (OSError, ValueError):
        return False
    return True
