"""Audiences, the files that keys come from, and changing them while the daemon runs."""

import base64
import datetime
import json
import os
import pty
import signal
import ssl
import subprocess

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, pkcs7

from support import BUILD, PATIENCE_SECONDS, PROJECT, StartFailed, fails, wait_until
from support.daemon import environment_with
from support.web import fetch, make_certificate, secure
from test_host_auth import MAKE_KEY, SECRET, token

new_key = MAKE_KEY["ES256"]


def public(key, encoding=Encoding.PEM, form=PublicFormat.SubjectPublicKeyInfo):
    return key.public_key().public_bytes(encoding, form)


def private(key):
    form = serialization.PrivateFormat.PKCS8
    return key.private_bytes(Encoding.PEM, form, serialization.NoEncryption())


def certify(key, signer=None, years=(2020, 2999)):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "game.example")])
    dates = [datetime.datetime(year, 1, 2) for year in years]
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    return builder.sign(signer or key, hashes.SHA256())


def pem(certificate):
    return certificate.public_bytes(Encoding.PEM)


def admits(daemon, text):
    client = daemon.connect()
    outcome = client.outcome(client.begin("join", "main", {"token": text}))
    return isinstance(outcome, dict)


def hang_up(daemon):
    """Returns the line that the daemon logs about it."""

    def lines():
        return [line for line in daemon.log.splitlines() if "SIGHUP: " in line]

    before = len(lines())
    daemon.process.send_signal(signal.SIGHUP)
    return wait_until(lambda: lines()[before:], "the reload")[0]


@pytest.fixture
def file(tmp_path):
    """file("name", data) writes it, and gives its path."""

    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "flags, accepted",
    [
        ([], [None]),
        (["--auth-audience", "game"], ["game", ["other", "game"]]),
        (["--auth-audience", "a", "--auth-audience", "Game"], ["Game"]),
    ],
    ids=["none", "one", "two"],
)
def test_a_token_must_be_for_this_audience(start, file, flags, accepted):
    daemon = start("--auth-secret-file", file("secret", SECRET.encode()), *flags)
    audiences = [None, "game", ["other", "game"], "Game", "another-app", "gam", ""]
    for audience in [*audiences, [], ["other"], ["game", 7], 7, {"game": True}]:
        text = token(role="admin", aud=audience)
        scrape = fetch(daemon, "/metrics", {"Authorization": f"Bearer {text}"})
        if audience in accepted:
            assert admits(daemon, text) and scrape.status == 200
        else:
            assert scrape.status == 401
            with fails("unauthenticated", "aud"):
                daemon.connect().join("main", token=text)


@pytest.mark.parametrize("flag", ["--auth-secret-file", "--auth-public-key"])
def test_guests_keep_their_identity_when_an_audience_is_set(start, file, flag):
    key = public(new_key()) if "public" in flag else SECRET.encode()
    daemon = start("--guests", flag, file("key", key))
    old = daemon.connect().join("main")
    daemon.flags += ["--auth-audience", "game"]
    new = daemon.restart().join("main")
    for guest in old, new:
        again = daemon.connect().join("main", token=guest["token"])
        assert again["identity"] == guest["identity"]
        claims = jwt.decode(again["token"], options={"verify_signature": False})
        assert claims["aud"] == "game"
    assert not admits(daemon, token(guest=True))
    assert not admits(daemon, token(guest=True, sub="guest-1", role="admin"))
    assert not admits(daemon, token(guest=True, sub="guest-1", aud="another-app"))


def test_worldctl_mints_for_an_audience_that_a_config_file_names(start, file):
    secret = file("secret", SECRET.encode())
    settings = {"auth-secret-file": "secret", "auth-audience": "game"}
    daemon = start("--config", file("config.json", json.dumps(settings).encode()))
    signing = ["--secret-file", secret, "--audience", "game"]
    assert admits(daemon, daemon.ctl("token", "--sub", "a", *signing).stdout.strip())
    daemon.ctl("bench", "--players", 1, "--ramp", 0, "--duration", 0.1, *signing)


def test_settings_that_would_be_ignored_are_refused(make_daemon):
    with pytest.raises(StartFailed, match="--auth-audience needs a key"):
        make_daemon("--auth-audience", "game").start()
    for flag in "--tls-cert", "--tls-key", "--config":
        with pytest.raises(StartFailed, match=f"{flag} can be given only once"):
            make_daemon(flag, "a", flag, "b").start()


def test_the_container_makes_a_secret_unless_it_is_given_a_key(file, tmp_path):
    file("worldd", b'#!/bin/sh\necho "$WORLDD_AUTH_SECRET_FILE"').chmod(0o755)
    script = (PROJECT / "packaging/container-start").read_text()
    script = file("start", script.replace("/data/", f"{tmp_path}/").encode())
    env = environment_with({"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    for flag, makes in ("--auth-audience", True), ("--auth-public-key", False):
        printed = subprocess.check_output(["sh", script, flag, "x"], env=env)
        assert (b"auth.secret" in printed) == makes


def public_forms():
    rsa, ec = MAKE_KEY["RS256"](), new_key()
    der, certificate = public(rsa, Encoding.DER), certify(ec)
    jwk = jwt.algorithms.RSAAlgorithm.to_jwk(rsa.public_key())
    ssh = public(rsa, Encoding.OpenSSH, PublicFormat.OpenSSH)
    request = x509.CertificateSigningRequestBuilder(certificate.subject)
    return {
        "certificate": pem(certificate),
        "certificate with notes": b"\xef\xbb\xbfsubject=game\r\n" + pem(certificate),
        "DER certificate": certificate.public_bytes(Encoding.DER),
        "x5c": base64.b64encode(certificate.public_bytes(Encoding.DER)),
        "request": pem(request.sign(ec, hashes.SHA256())),
        "PKCS #7": pkcs7.serialize_certificates([certificate], Encoding.PEM),
        "DER PKCS #7": pkcs7.serialize_certificates([certificate], Encoding.DER),
        "PKCS #1": public(rsa, form=PublicFormat.PKCS1),
        "DER PKCS #1": public(rsa, Encoding.DER, PublicFormat.PKCS1),
        "DER": der,
        "PEM without its armour": base64.encodebytes(der),
        "base64url": base64.urlsafe_b64encode(public(ec, Encoding.DER)).rstrip(b"="),
        "hexadecimal": der.hex().encode(),
        "PEM in base64": base64.b64encode(public(ec)),
        "PEM in a JSON string": json.dumps(public(ec).decode()).encode(),
        "JWK": jwk.encode(),
        "JWKS": f'{{"keys": [{jwk}]}}'.encode(),
        "OpenSSH": ssh + b" me@home\n",
        "OpenSSH without its type": ssh.split()[1],
        "OpenSSH ECDSA": public(ec, Encoding.OpenSSH, PublicFormat.OpenSSH),
    }


def test_public_key_material_is_no_secret_in_any_form(make_daemon, nobody, file):
    for name, data in public_forms().items():
        with pytest.raises(StartFailed, match="no secret"):
            make_daemon("--auth-secret-file", file("key", data)).start()
            pytest.fail(f"it started with: {name}")
    words = ["token", "--sub", "a", "--secret-file", file("key", data)]
    assert "no secret" in nobody.ctl(*words, status=2).stderr


def test_real_secrets_are_not_taken_for_public_ones(start, file):
    noise = bytes(range(48, 112))
    secrets = [noise, noise.hex().encode(), base64.b64encode(noise), b"3000" * 16]
    secrets.append(bytes(range(255, -1, -5)))
    flags = [f"--auth-secret-file={file(str(n), s)}" for n, s in enumerate(secrets)]
    daemon = start(*flags)
    assert all(admits(daemon, token(secret)) for secret in secrets)


def test_every_public_key_counts(start, file):
    a, b, c, d, authority = (new_key() for _ in range(5))
    rsa = MAKE_KEY["RS256"]()
    joined = public(a).rstrip() + public(rsa, form=PublicFormat.PKCS1)
    joined += b"\xef\xbb\xbf" + public(b).replace(b"\n", b"\r\n") + b"-- the end --\n"
    chain = private(c) + pem(certify(c, authority)) + pem(certify(authority))
    files = [file("joined", joined), file("chain", chain + pem(certify(d)))]
    daemon = start(*(f"--auth-public-key={path}" for path in files))
    assert all(admits(daemon, token(key, "ES256")) for key in (a, b, c, d))
    assert admits(daemon, token(rsa, "RS256"))
    assert not admits(daemon, token(authority, "ES256"))


def test_a_key_that_cannot_be_read_is_not_passed_over(make_daemon, file):
    good = public(new_key())
    for data, number in [
        (good + good[:60], 2),
        (good[:40] + good[50:] + good, 1),
        (private(new_key()), 1),
        (b"", 1),
    ]:
        with pytest.raises(StartFailed, match=f"key {number} of .*keys.pem"):
            make_daemon("--auth-public-key", file("keys.pem", data)).start()


def test_sighup_rotates_keys_and_ends_only_the_removed_keys_admins(start, file):
    old, kept, new = (new_key() for _ in range(3))
    keys = file("keys", public(old) + public(kept))
    limits = {"dead_peer_seconds": 3}
    daemon = start("--guests", "--auth-public-key", keys, limits=limits)
    guest = daemon.connect().join("main")
    ousted, admin, player = (daemon.connect() for _ in range(3))
    admin.join("main", token=token(kept, "ES256", role="admin"))
    player.join("main", token=token(old, "ES256"))
    ousted.join("main", token=token(old, "ES256", role="admin"))

    file("keys", public(kept) + public(new))
    assert "again" in hang_up(daemon)
    assert not admits(daemon, token(old, "ES256"))
    assert admits(daemon, token(new, "ES256")) and admits(daemon, guest["token"])
    assert "key has been removed" in ousted.wait_closed()["message"]
    assert admin.ping() and player.ping()


def test_guests_move_to_a_new_secret_while_the_old_one_is_listed(start, file):
    first, second = file("first", b"a" * 32), file("second", b"a" * 32)
    flags = ["--auth-secret-file", first, "--auth-secret-file", second]
    daemon = start("--guests", *flags)
    guest = daemon.connect().join("main")
    file("first", b"b" * 32)
    hang_up(daemon)
    renewed = daemon.connect().join("main", token=guest["token"])["token"]
    file("second", b"b" * 32)
    hang_up(daemon)
    assert not admits(daemon, guest["token"])
    assert daemon.connect().join("main", token=renewed)["identity"] == guest["identity"]


def test_sighup_takes_a_new_certificate_or_changes_nothing(start, file, tmp_path):
    flags, old_trust = make_certificate(tmp_path / "tls")
    secret = file("secret", SECRET.encode())
    daemon = start(
        *flags, "--auth-secret-file", secret, limits={"handshake_seconds": 600}
    )
    early, player = daemon.connect(), secure(daemon.connect(), old_trust)
    player.join("main", token=token())

    file("secret", b"b" * 32)
    flags[3].write_bytes(private(new_key()))
    line = hang_up(daemon)
    assert "stay in use" in line and "key.pem" in line
    secure(daemon.connect(), old_trust).join("main", token=token())

    _, new_trust = make_certificate(tmp_path / "tls")
    hang_up(daemon)
    secure(early, new_trust).join("main", token=token("b" * 32))
    with pytest.raises(ssl.SSLCertVerificationError):
        secure(daemon.connect(), old_trust)
    assert player.ping()


def test_the_units_reload_reaches_a_daemon_that_has_no_keys(daemon, client):
    unit = (PROJECT / "packaging/worldd.service").read_text()
    (command,) = [line[11:] for line in unit.split("\n") if line[:11] == "ExecReload="]
    command = command.replace("${MAINPID}", str(daemon.process.pid))
    subprocess.run(command, shell=True, check=True)
    daemon.wait_for_log("SIGHUP")
    assert client.ping()


def test_a_daemon_whose_terminal_closes_stops_cleanly(make_daemon):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", BUILD / "worldd", *make_daemon().command()[1:]]
    with subprocess.Popen(
        command,
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        env=environment_with({}),
    ) as process:
        try:
            os.close(theirs)
            assert b"listening" in process.stdout.readline()
            os.close(ours)
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()


@pytest.mark.parametrize(
    "own, issuers, said",
    [
        ((2020, 2021), (2020, 2999), "expired on 2021-01-02"),
        ((2020, 2999), (2020, 2022), "expired on 2022-01-02"),
        ((2998, 2999), (2020, 2999), "not valid until 2998-01-02"),
        ((2020, 2999), (2020, 2999), None),
    ],
    ids=["expired", "issuer", "early", "current"],
)
def test_a_certificate_that_is_out_of_date_is_named(start, file, own, issuers, said):
    key, authority = new_key(), new_key()
    chain = pem(certify(key, authority, own)) + pem(certify(authority, years=issuers))
    flags = ["--tls-cert", file("chain.pem", chain)]
    log = start(*flags, "--tls-key", file("key.pem", private(key))).log
    assert ("chain.pem" in log) == ("game.example" in log) == bool(said)
    assert not said or said in log
