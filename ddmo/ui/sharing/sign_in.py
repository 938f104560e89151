"""Streamlit's own sign-in, in front of every page of an app that is hosted for a team."""

import ipaddress
import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import streamlit as st

from ddmo.errors import ConfigError
from ddmo.ui.text import muted, notice

#: Set by `ddmo app --no-sign-in`.
OPEN_TO_ALL = "DDMO_NO_SIGN_IN"
_SECRETS = ".streamlit/secrets.toml"
_NEEDED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


def _section(name: str) -> Mapping[str, Any] | None:
    loaded = st.secrets.load_if_toml_exists()
    # Streamlit takes a file that it cannot parse for none, and a typo would then switch sign-in off.
    if not loaded and any(Path(file).is_file() for file in st.get_option("secrets.files")):
        raise ConfigError(f"The file {_SECRETS} is not valid TOML; mend it.")
    section = st.secrets.get(name) if loaded else None
    return section if section is None or isinstance(section, Mapping) else {}


def _allowed() -> list[str] | None:
    """The patterns of the addresses that may sign in, or None where sign-in is not set up."""
    if (provider := _section("auth")) is None:
        return None
    if missing := [name for name in _NEEDED if not provider.get(name)]:
        raise ConfigError(f"The [auth] section of {_SECRETS} lacks {', '.join(missing)}; add that.")
    if find_spec("authlib") is None:
        raise ConfigError("Sign-in needs more packages; install ddmo with its `server` extra.")
    # A public provider signs in anyone who has an account with it.
    if not (patterns := (_section("ddmo") or {}).get("allow")) or not isinstance(patterns, list):
        raise ConfigError(f'Nobody may sign in yet; add allow = ["*@your.domain"] under [ddmo] in {_SECRETS}.')
    return [str(each).lower() for each in patterns]


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def check_exposure(names: list[str], open_to_all: bool) -> None:
    """Refuse an app that other machines could reach, by these addresses or host names, without signing in."""
    if _allowed() is None and not open_to_all and not all(map(_is_loopback, names)):
        raise ConfigError(
            "Anyone who reaches the app could read its tables and start searches; "
            f"set up sign-in in {_SECRETS}, or accept that with `ddmo app --no-sign-in`."
        )


def signed_in() -> str | None:
    """Who is using this browser tab, where the app has sign-in."""
    if not st.user.get("is_logged_in"):
        return None
    return str(st.user.get("email") or st.user.get("preferred_username") or st.user.get("sub"))


def require_sign_in() -> None:
    """End the page here unless its visitor may see it. This holds also for an app started with `streamlit run`."""
    try:
        address = st.get_option("server.address")
        names = [*st.get_option("server.allowedHosts"), *([] if address is None else [address])]
        check_exposure(names, os.environ.get(OPEN_TO_ALL) == "true")
        if (patterns := _allowed()) is None:
            return
    except ConfigError as error:
        notice(error, "error")
        st.stop()
    if (user := signed_in()) is None:
        with notice("Sign in to see your team's searches."):
            st.button("Sign in", type="primary", icon=":material/login:", on_click=st.login)
        st.stop()
    with st.sidebar:
        muted(user)
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=st.logout)
    confirmed = str(st.user.get("email_verified", True)).lower() == "true"
    email = str(st.user.get("email") or "").lower() if confirmed else ""
    if not any(fnmatchcase(email, pattern) for pattern in patterns):
        notice(f"The account {user} may not use this app; ask its host to allow it, or sign out.", "error")
        st.stop()
