"""Mutual TLS, with certificates that can be renewed on disk while the server runs."""

import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from mathvote_executor.front.outcome import CannotStart


@dataclass(frozen=True)
class MutualTls:
    certificate: Path
    key: Path
    client_ca: Path
    client_name: str

    def credentials(self) -> grpc.ServerCredentials:
        try:
            current = self._read()
            self._check()
        except OSError as error:
            raise CannotStart(
                f"cannot use --tls-cert, --tls-key and --tls-client-ca: {error}. "
                "They must be PEM files, and the key must match the certificate"
            ) from None

        def renewed() -> grpc.ServerCertificateConfiguration | None:
            """Called on each handshake. Files caught halfway through a renewal are passed over."""
            nonlocal current
            try:
                latest = self._read()
                if latest == current:
                    return None
                self._check()
            except OSError:
                return None
            current = latest
            return _configuration(*latest)

        return grpc.dynamic_ssl_server_credentials(
            _configuration(*current),
            renewed,  # type: ignore[arg-type]
            require_client_authentication=True,
        )

    def _read(self) -> tuple[bytes, bytes, bytes]:
        return self.key.read_bytes(), self.certificate.read_bytes(), self.client_ca.read_bytes()

    def _check(self) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key, password="")
        context.load_verify_locations(self.client_ca)


def _configuration(key: bytes, chain: bytes, ca: bytes) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(key, chain)], ca)
