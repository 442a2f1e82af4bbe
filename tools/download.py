"""Downloads a source distribution from the user's indexes, and does not run its build."""

import hashlib
import os
import re
import ssl
import time
from urllib.parse import urlsplit

import httpx2
from unearth import PackageFinder
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

from tools.index_settings import IndexSettings

_ATTEMPTS = 3
_TIMEOUT_SECONDS = 60


class DownloadError(Exception):
    """Says what each location answered."""


def download(*, package: str, version: str, sha256: str, settings: IndexSettings) -> bytes:
    """From the first location that has the archive with this checksum."""
    locations = [(url, "find_links") for url in settings.find_links]
    if not settings.no_index:
        index = settings.index or PackageFinder().sources[0]["url"]
        locations += [(url, "index_urls") for url in (*settings.extra_indexes, index)]
    answers = []
    with _client(settings, [url for url, _ in locations]) as client:
        for url, kind in dict.fromkeys(locations):
            finder = PackageFinder(
                client,  # type: ignore[arg-type]  # unearth's own client, but not by its types.
                index_urls=[url] if kind == "index_urls" else [],
                find_links=[url] if kind == "find_links" else [],
                ignore_compatibility=True,
            )
            try:
                return _from_one(finder, client, f"{package}=={version}", sha256)
            except (DownloadError, httpx2.HTTPError, OSError) as error:
                answers.append(f"\n  {url}: {error}")
    message = "".join(answers) or "the installer was given no index and no links"
    raise DownloadError(re.sub(r"(?<=://)[^/\s]*@", "", message))  # Without credentials.


def _from_one(finder: PackageFinder, client: PyPIClient, requirement: str, sha256: str) -> bytes:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            archives = [
                client.get(match.link.url_without_fragment).raise_for_status().content
                for match in finder.find_matches(requirement)
                if match.link.filename.endswith(".tar.gz")
            ]
            break
        except httpx2.TransportError:
            if attempt == _ATTEMPTS:
                raise
            time.sleep(attempt / 2)
    by_checksum = {hashlib.sha256(archive).hexdigest(): archive for archive in archives}
    if sha256 in by_checksum:
        return by_checksum[sha256]
    if by_checksum:
        raise DownloadError(f"its archive has the SHA-256 {', '.join(by_checksum)}")
    raise DownloadError("it lists no such archive, or refuses access")


def _client(settings: IndexSettings, urls: list[str]) -> PyPIClient:
    authorities = settings.connection.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    context = ssl.create_default_context(cafile=authorities) if authorities else None
    context = context or httpx2.create_ssl_context()
    if "client-cert" in settings.connection:
        context.load_cert_chain(settings.connection["client-cert"])
    # uv accepts an index without TLS, and the checksum makes that safe.
    plain = [parts for parts in map(urlsplit, urls) if parts.scheme == "http"]
    trusted = [host.rpartition("://")[2].rstrip("/") for host in settings.trusted_hosts]
    trusted += [parts.netloc.rpartition("@")[2] for parts in plain]
    return PyPIClient(
        trusted_hosts=trusted,
        verify=context,
        proxy=settings.connection.get("proxy"),
        auth=MultiDomainBasicAuth(prompting=False, index_urls=urls),
        timeout=_TIMEOUT_SECONDS,
        follow_redirects=True,
    )
