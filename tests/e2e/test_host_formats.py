"""The JSON log, and settings and keys as people save them."""

import codecs
import datetime
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import StartFailed
from support.web import fetch, make_certificate

SECRET = "a secret that is long enough to be safe"
TALKER = """
    local wd = require "worldd"
    wd.command("say", {
      args = { text = "bytes" },
      run = function(_, args) print(args.text) end,
    })
"""


def as_notepad_saves(text):
    return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()


def test_each_line_of_a_json_log_is_an_object_whatever_was_logged(start):
    daemon = start("--paused", "--log-format", "json", game=TALKER)
    text = 'é😀 "}\\\n{"level":"forged"}\x00\x1b[2J\x7f\x9b\u2028\u202e'
    daemon.connect().call("say", {"text": text.encode() + b"\xff!"})
    daemon.stop()
    assert all(c.isprintable() or c == "\n" for c in daemon.log)
    entries = [json.loads(line) for line in daemon.log.splitlines()]
    (said,) = [entry for entry in entries if "forged" in entry["message"]]
    when = datetime.datetime.fromisoformat(said.pop("time"))
    assert when.utcoffset() == datetime.timedelta(0)
    assert said == {"level": "info", "world": "main", "message": text + "\ufffd!"}


def test_a_failed_start_is_json_too_and_an_unknown_format_is_refused(start):
    with pytest.raises(StartFailed) as failed:
        start("--log-format", "json", game="error('no luck')")
    entry = json.loads(failed.value.log.splitlines()[-1])
    assert entry["level"] == "error" and "no luck" in entry["message"]
    with pytest.raises(StartFailed, match="must be text or json, not 'xml'"):
        start("--log-format", "xml")


def test_a_config_file_may_have_a_bom_and_crlf(start, tmp_path):
    (tmp_path / "clé😀").write_text(SECRET)
    text = '\ufeff{\r\n"auth-secret-file": "clé😀",\r\n"tick-rate": 7\r\n}\r\n'
    (tmp_path / "config").write_bytes(text.encode())
    client = start("--config", tmp_path / "config").connect()
    claims = {"sub": "ann", "role": "admin", "exp": time.time() + 600}
    client.join("main", token=jwt.encode(claims, SECRET))
    assert client.stats()["tick"]["rate"] == 7


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_config_file_that_is_not_utf8_is_named(start, tmp_path, encoding):
    (tmp_path / "config").write_bytes('{"data": "données"}'.encode(encoding))
    with pytest.raises(StartFailed, match="config, line 1, .* save it as UTF-8"):
        start("--config", tmp_path / "config")


def test_key_files_may_have_a_bom_and_crlf(start, tmp_path):
    private = ec.generate_private_key(ec.SECP256R1())
    public = private.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    secret_file, public_file = tmp_path / "secret", tmp_path / "public"
    secret_file.write_bytes(as_notepad_saves(SECRET + "\n"))
    public_file.write_bytes(as_notepad_saves(public.decode()))
    keys = ["--auth-secret-file", secret_file, "--auth-public-key", public_file]
    daemon = start(*keys)
    claims = {"sub": "ann", "exp": time.time() + 600}
    minted = daemon.ctl("token", "--secret-file", secret_file, "--sub", "ann").stdout
    assert jwt.decode(minted.strip(), SECRET, ["HS256"])["sub"] == "ann"
    for token in jwt.encode(claims, SECRET), jwt.encode(claims, private, "ES256"):
        assert daemon.connect().join("main", token=token)["identity"] == "ann"

    flags, trust = make_certificate(tmp_path / "tls")
    for path in flags[1::2]:
        path.write_bytes(as_notepad_saves(path.read_text()))
    assert fetch(start(*flags), "/healthz", trust=trust).status == 200
