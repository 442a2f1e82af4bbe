"""Where the user's installer, pip or uv, looks for packages.

Neither tells a build. So this reads what they read: their configuration files, their environment
variables and, on Linux, their command line.
"""

import argparse
import ast
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit


@dataclass(frozen=True)
class IndexSettings:
    index: str | None = None  # None stands for the public one.
    extra_indexes: Sequence[str] = ()
    find_links: Sequence[str] = ()
    no_index: bool = False
    trusted_hosts: Sequence[str] = ()
    # pip's `cert`, `client-cert` and `proxy`.
    connection: dict[str, str] = field(default_factory=dict)

    def over(self, weaker: "IndexSettings") -> "IndexSettings":
        return IndexSettings(
            index=self.index or weaker.index,
            extra_indexes=[*self.extra_indexes, *weaker.extra_indexes],
            find_links=[*self.find_links, *weaker.find_links],
            no_index=self.no_index or weaker.no_index,
            trusted_hosts=[*self.trusted_hosts, *weaker.trusted_hosts],
            connection=weaker.connection | self.connection,
        )


@dataclass(frozen=True)
class _Installer:
    name: str
    arguments: list[str]
    folder: Path


def index_settings() -> IndexSettings:
    """pip's settings always count. Under uv, uv's go before them."""
    installer = _installer()
    options = _parse(installer.arguments)
    layers = [_from_command_line(options, installer.folder)]
    if installer.name == "uv":
        layers.append(_from_uv_environment(installer.folder))
        layers += _from_uv_files(options, installer.folder)
    settings = _from_pip_configuration(installer.folder)
    for layer in reversed(layers):
        settings = layer.over(settings)
    return settings


def requested_extras() -> set[str]:
    """Those of envpool2, or of a folder or URL, on the installer's command line."""
    pattern = r"(?:envpool2|\.\.?|[^\[]*/[^\[]*)\[([\w, -]+)\]"
    matches = (re.match(pattern, word) for word in _installer().arguments)
    return {name.strip() for match in matches if match for name in match[1].split(",")}


def _installer() -> _Installer:
    """The process that started the build. Only Linux shows its arguments and its folder."""
    process = Path("/proc", str(os.getppid()))
    try:
        words = os.fsdecode((process / "cmdline").read_bytes()).split("\0")[:-1]
        folder = (process / "cwd").readlink()
    except OSError:
        words, folder = [], Path.cwd()
    # uv ..., python .../pip ..., or python [option] -m pip ...
    for place, word in enumerate(words[:4]):
        if match := re.fullmatch(r"(uv|pip)[\d.]*", Path(word).name):
            return _Installer(match[1], words[place + 1 :], folder)
    # uv sets this variable for all that it starts.
    return _Installer("uv" if "UV" in os.environ else "pip", [], Path.cwd())


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-i", "--index-url", "--default-index", dest="index")
    parser.add_argument("--extra-index-url", "--index", dest="extra", action="append", default=[])
    parser.add_argument("-f", "--find-links", action="append", default=[])
    parser.add_argument("--trusted-host", "--allow-insecure-host", action="append", default=[])
    for name in ("--no-index", "--offline", "--no-config"):
        parser.add_argument(name, action="store_true")
    for name in ("--cert", "--client-cert", "--proxy", "--config-file"):
        parser.add_argument(name)
    return parser.parse_known_args(arguments)[0]


def _from_command_line(options: argparse.Namespace, folder: Path) -> IndexSettings:
    connection = {"cert": options.cert, "client-cert": options.client_cert, "proxy": options.proxy}
    return IndexSettings(
        index=options.index and _index_url(options.index, folder),
        extra_indexes=[_index_url(each, folder) for each in options.extra],
        find_links=[_location(each, folder) for each in options.find_links],
        no_index=options.no_index or options.offline,
        trusted_hosts=options.trusted_host,
        connection=_connection(connection, folder),
    )


def _from_pip_configuration(folder: Path) -> IndexSettings:
    """`pip config list` covers both pip's files and its environment variables."""
    listed = dict(re.findall(r"^(\S+?)=(.*)$", _pip_config_list(), re.MULTILINE))
    values: dict[str, str] = {}
    for section in ("global", "download", "install", ":env:"):  # Weakest first.
        for key, value in listed.items():
            if key.startswith(f"{section}."):
                values[key.removeprefix(f"{section}.")] = ast.literal_eval(value)
    return IndexSettings(
        index=values.get("index-url") and _location(values["index-url"], folder),
        extra_indexes=[_location(u, folder) for u in values.get("extra-index-url", "").split()],
        find_links=[_location(each, folder) for each in values.get("find-links", "").split()],
        no_index=_is_true(values.get("no-index")),
        trusted_hosts=values.get("trusted-host", "").split(),
        connection=_connection(values, folder),
    )


def _pip_config_list() -> str:
    # pip prints nothing when it is told to be quiet.
    environment = os.environ | {"PIP_QUIET": "0"}
    # An isolated build hides the installed pip through PYTHONPATH, which -E ignores.
    for python in ([sys.executable, "-P"], [sys.executable, "-P", "-E"]):
        pip = subprocess.run(
            [*python, "-m", "pip", "config", "list"],
            env=environment,
            capture_output=True,
            text=True,
        )
        if pip.returncode == 0:
            return pip.stdout
        if "No module named pip" not in pip.stderr:
            raise SystemExit(f"`pip config list` failed:\n{pip.stdout}{pip.stderr}")
    return ""


def _from_uv_environment(folder: Path) -> IndexSettings:
    def words(*names: str) -> list[str]:
        return [word for name in names for word in os.environ.get(name, "").split()]

    index = words("UV_DEFAULT_INDEX", "UV_INDEX_URL")
    links = os.environ.get("UV_FIND_LINKS", "").split(",")
    return IndexSettings(
        index=_index_url(index[0], folder) if index else None,
        extra_indexes=[_index_url(u, folder) for u in words("UV_INDEX", "UV_EXTRA_INDEX_URL")],
        find_links=[_location(each.strip(), folder) for each in links if each.strip()],
        no_index=_is_true(os.environ.get("UV_OFFLINE")),
        trusted_hosts=words("UV_INSECURE_HOST"),
    )


def _from_uv_files(options: argparse.Namespace, folder: Path) -> Iterator[IndexSettings]:
    """Strongest first."""
    if chosen := options.config_file or os.environ.get("UV_CONFIG_FILE"):
        paths = [folder / chosen]
    elif options.no_config or _is_true(os.environ.get("UV_NO_CONFIG")):
        paths = []
    else:
        levels = (folder, *folder.parents)
        project = [level / name for level in levels for name in ("uv.toml", "pyproject.toml")]
        user = [Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv/uv.toml")]
        roots = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
        system = [Path(root, "uv/uv.toml") for root in roots]
        # Of each kind, uv reads the first that exists.
        found = (next(filter(_has_uv_table, kind), None) for kind in (project, user, system))
        paths = [path for path in found if path]
    for path in paths:
        table = _uv_table(path) or {}
        yield _from_uv_table(table.get("pip", {}), path.parent)
        yield _from_uv_table(table, path.parent)


def _has_uv_table(path: Path) -> bool:
    return _uv_table(path) is not None


def _uv_table(path: Path) -> dict[str, Any] | None:
    try:
        table = tomllib.loads(path.read_text())
    except (OSError, tomllib.TOMLDecodeError):
        return None  # uv has said so already, if it matters.
    return table.get("tool", {}).get("uv") if path.name == "pyproject.toml" else table


def _from_uv_table(table: dict[str, Any], folder: Path) -> IndexSettings:
    defaults, extras, links = [], [], []
    for index in table.get("index", []):
        url = _with_credentials(_location(index["url"], folder), index.get("name", ""))
        if index.get("format") == "flat":
            links.append(url)
        elif index.get("default"):
            defaults.append(url)
        elif not index.get("explicit"):
            extras.append(url)
    if "index-url" in table:
        defaults.append(_location(table["index-url"], folder))
    return IndexSettings(
        index=defaults[0] if defaults else None,
        extra_indexes=extras + [_location(u, folder) for u in table.get("extra-index-url", [])],
        find_links=links + [_location(each, folder) for each in table.get("find-links", [])],
        no_index=table.get("no-index", False) or table.get("offline", False),
        trusted_hosts=table.get("allow-insecure-host", []),
    )


def _index_url(text: str, folder: Path) -> str:
    """uv lets an index be written as name=url."""
    if match := re.fullmatch(r"([\w.-]+)=(.+)", text):
        return _with_credentials(_location(match[2], folder), match[1])
    return _location(text, folder)


def _with_credentials(url: str, index_name: str) -> str:
    """Adds those that uv's environment variables hold for an index of that name."""
    prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', index_name.upper())}"
    user, password = (os.environ.get(f"{prefix}_{key}", "") for key in ("USERNAME", "PASSWORD"))
    parts = urlsplit(url)
    if not (user or password) or not parts.netloc:
        return url
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=f"{quote(user, '')}:{quote(password, '')}@{host}").geturl()


def _location(text: str, folder: Path) -> str:
    """A URL. A relative path counts from `folder`, which need not be the build's."""
    return text if "://" in text else (folder / os.path.expanduser(text)).resolve().as_uri()


def _connection(values: dict[str, Any], folder: Path) -> dict[str, str]:
    files = [key for key in ("cert", "client-cert") if values.get(key)]
    connection = {key: str(folder / os.path.expanduser(values[key])) for key in files}
    return connection | ({"proxy": values["proxy"]} if values.get("proxy") else {})


def _is_true(text: str | None) -> bool:
    return (text or "").lower() in ("1", "true", "yes", "on")
