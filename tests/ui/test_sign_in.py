"""Hosting the app for a team. Nothing here listens beyond loopback: the command's last step is replaced."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import streamlit as st
from streamlit.runtime.secrets import Secrets
from streamlit.testing.v1.util import patch_config_options

from tests.cli.calling import call, refusal
from tests.faults.helpers import free_port
from tests.logged import log_search, made_record
from tests.sharing.servers import serving

PAGES = ["Home", *(each.stem.partition("_")[2] for each in Path(__file__).parents[2].glob("pages/*.py"))]
HOSTED = ("app", "--host", "0.0.0.0", "--name", "ddmo.example")
SECRETS = """
[auth]
redirect_uri = "{app}/oauth2callback"
cookie_secret = "a long text that signs the cookies of this test"
client_id = "ddmo"
client_secret = "sesame"
server_metadata_url = "{provider}/metadata"

[ddmo]
allow = ["*@team.example"]
"""


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    """The secrets file, which is not there yet."""
    (file := tmp_path / ".streamlit" / "secrets.toml").parent.mkdir()
    monkeypatch.setattr(st, "secrets", Secrets())
    with patch_config_options({"secrets.files": [str(file)], "server.fileWatcherType": "none"}):
        yield file


@pytest.fixture
def started(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "execve", lambda _, arguments, environment: calls.append((arguments, environment)))
    return calls


@pytest.mark.parametrize("words", [HOSTED, ("app", "--host", "::"), ("app", "--name", "behind.a.proxy.example")])
def test_the_app_is_not_hosted_without_sign_in(words, secrets, started, capsys):
    assert "set up sign-in" in refusal(capsys, *words) and not started


def test_it_is_hosted_when_that_is_asked_for_by_name(secrets, started, capsys):
    assert "--name" in refusal(capsys, "app", "--host", "0.0.0.0", "--no-sign-in")
    call(capsys, *HOSTED, "--no-sign-in")
    ((arguments, environment),) = started
    assert {"--server.address=0.0.0.0", "--server.allowedHosts=ddmo.example"} <= set(arguments)
    assert environment["DDMO_NO_SIGN_IN"] == "true"


def test_it_is_hosted_with_sign_in(secrets, started, capsys):
    secrets.write_text(SECRETS)
    call(capsys, *HOSTED)
    assert started[0][1]["DDMO_NO_SIGN_IN"] == "false"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("allow", "# allow", "Nobody may sign in"), ("client_id", "id", "lacks client_id"), ("[ddmo]", "[", "not valid")],
)
def test_sign_in_that_is_half_set_up_opens_nothing(old, new, words, secrets, started, capsys, open_page, shown):
    secrets.write_text(SECRETS.replace(old, new))
    assert words in refusal(capsys, *HOSTED) and not started
    app = open_page("Home")
    assert words in shown(app) and not app.file_uploader


def test_a_page_refuses_also_under_streamlits_own_command(secrets, open_page, shown, monkeypatch):
    real = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: "0.0.0.0" if name == "server.address" else real(name))
    app = open_page("Home")
    assert "set up sign-in" in shown(app) and not app.file_uploader


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_page_asks_to_sign_in_first(page, secrets, open_page, shown):
    secrets.write_text(SECRETS)
    app = open_page(page)
    assert shown(app).endswith("Sign in to see your team's searches.")
    assert [each.label for each in app.button] == ["Sign in"]


@pytest.mark.parametrize(
    ("user", "admitted"),
    [
        ({"email": "Ann@Team.example"}, True),
        ({"email": "ann@team.example", "email_verified": False}, False),
        ({"email": "ann@team.example.other.example"}, False),
        ({"preferred_username": "ann@team.example"}, False),
    ],
)
def test_only_confirmed_addresses_that_are_allowed_get_in(user, admitted, secrets, open_page, shown):
    secrets.write_text(SECRETS)
    app = open_page("Home")
    app.user = {"is_logged_in": True, **user}
    assert ("may not use this app" not in shown(app.run())) == bool(app.file_uploader) == admitted


class Provider(BaseHTTPRequestHandler):
    """An OpenID provider that signs everyone in as Ann."""

    def do_GET(self):
        url, asked = self.server.url, urlsplit(self.path)
        query = dict(parse_qsl(asked.query))
        if asked.path == "/authorize":
            self.send_response(302)
            back = urlencode({"code": query["nonce"], "state": query["state"]})
            self.send_header("Location", f"{query['redirect_uri']}?{back}")
            self.end_headers()
        elif asked.path == "/keys":
            self.answer(keys=[self.server.key.as_dict(private=False)])
        else:
            places = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self.answer(issuer=url, **{name: f"{url}/{path}" for name, path in places.items()})

    def do_POST(self):
        from joserfc import jwt

        form, now = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())), int(time.time())
        claims = {"iss": self.server.url, "aud": "ddmo", "iat": now, "exp": now + 600, "nonce": form["code"]}
        claims |= {"sub": "1", "email": "ann@team.example"}
        token = jwt.encode({"alg": "RS256", "kid": self.server.key.kid}, claims, self.server.key)
        self.answer(access_token="token", token_type="Bearer", id_token=token)

    def answer(self, **content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def provider():
    from joserfc.jwk import RSAKey

    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", RSAKey.generate_key(auto_kid=True)
        threading.Thread(target=server.serve_forever).start()
        yield server.url
        server.shutdown()


@pytest.mark.slow
def test_signing_in_and_out_in_a_browser(chromium, provider, secrets, tmp_path):
    from playwright.sync_api import expect

    port = free_port()
    secrets.write_text(SECRETS.format(app=f"http://127.0.0.1:{port}", provider=provider))
    log_search(made_record("our-search", [1.0, 1.1, 0.9]))
    words = ("ddmo", "app", f"--port={port}", "--name=ddmo.example")
    with serving(words, port, tmp_path) as url, chromium.new_page() as tab:
        tab.set_default_timeout(120_000)
        tab.goto(url)
        expect(sign_in := tab.get_by_role("button", name="Sign in")).to_be_visible()
        assert "our-search" not in tab.content()
        sign_in.click()
        expect(tab.get_by_text("ann@team.example")).to_be_visible()
        expect(tab.get_by_text("our-search")).to_be_visible()
        tab.screenshot(path=tmp_path / "signed_in.png")
        tab.get_by_role("button", name="Sign out").click()
        expect(sign_in).to_be_visible()
    assert "sesame" not in (tmp_path / "server.log").read_text()
