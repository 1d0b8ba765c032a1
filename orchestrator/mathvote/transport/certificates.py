"""A private certificate authority, for an installation that has none of its own."""

import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from mathvote.domain.errors import BadInput
from mathvote.system.atomic import replacing

ORCHESTRATOR = "mathvote-orchestrator"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_AUTHORITY_DAYS = 3_650
_CLOCK_SKEW = timedelta(hours=1)

_Pair = tuple[ec.EllipticCurvePrivateKey, x509.Certificate]


def write_all(folder: Path, hosts: Sequence[str], executor_hosts: Sequence[str], days: int) -> None:
    """Issues the three certificates anew. The authority in `folder` is kept if there is one."""
    serving, calling = ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH
    wanted = {
        "server": ([*hosts, *_LOOPBACK], serving),
        "executor": ([*executor_hosts, *_LOOPBACK], serving),
        "orchestrator": ([ORCHESTRATOR], calling),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        authority = _authority(folder)
        for name, (names, usage) in wanted.items():
            _save(folder, name, issue(authority, names, usage, days))
    except OSError as error:
        raise BadInput(f"cannot use {error.filename or folder}: {error.strerror}") from None
    except (ValueError, TypeError) as error:
        raise BadInput(f"cannot make the certificates in {folder}: {error}") from None


def issue(authority: _Pair, names: Sequence[str], usage: x509.ObjectIdentifier, days: int) -> _Pair:
    key = ec.generate_private_key(ec.SECP256R1())
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority[0].public_key())
    draft = (
        _draft(key, names[0][:64], days)
        .issuer_name(authority[1].subject)
        .add_extension(x509.SubjectAlternativeName(map(_name, dict.fromkeys(names))), False)
        .add_extension(x509.ExtendedKeyUsage([usage]), False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), True)
        .add_extension(signer, False)
    )
    return key, draft.sign(authority[0], hashes.SHA256())


def _authority(folder: Path) -> _Pair:
    if (folder / "ca.crt").exists():
        loaded = serialization.load_pem_private_key((folder / "ca.key").read_bytes(), None)
        if not isinstance(loaded, ec.EllipticCurvePrivateKey):
            raise ValueError("its ca.key was made by another program")
        return loaded, x509.load_pem_x509_certificate((folder / "ca.crt").read_bytes())
    key = ec.generate_private_key(ec.SECP256R1())
    # Two authorities that are trusted together during a rotation need different names.
    name = f"mathvote CA {x509.random_serial_number():x}"[:20]
    signs_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    draft = (
        _draft(key, name, _AUTHORITY_DAYS)
        .issuer_name(_subject(name))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), True)
        .add_extension(signs_only, True)
    )
    pair = key, draft.sign(key, hashes.SHA256())
    _save(folder, "ca", pair)
    return pair


def _draft(key: ec.EllipticCurvePrivateKey, name: str, days: int) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        subject_name=_subject(name),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - _CLOCK_SKEW,
        not_valid_after=now + timedelta(days=days),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _save(folder: Path, name: str, pair: _Pair) -> None:
    pem, unencrypted = serialization.Encoding.PEM, serialization.NoEncryption()
    with replacing(folder / f"{name}.key", 0o600) as draft:
        draft.write_bytes(
            pair[0].private_bytes(pem, serialization.PrivateFormat.PKCS8, unencrypted)
        )
    with replacing(folder / f"{name}.crt") as draft:
        draft.write_bytes(pair[1].public_bytes(pem))
