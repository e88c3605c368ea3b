"""A private certificate authority, and the certificate that it gave the tests' servers."""

import ssl

import trustme


class Authority:
    """Its certificate is for 127.0.0.1, and so not for the name `localhost`."""

    def __init__(self, folder):
        authority = trustme.CA()
        self.file = folder / "authority.pem"
        authority.cert_pem.write_to_path(self.file)
        self._certificate = authority.issue_cert("127.0.0.1")

    def write_certificate(self, file):
        """Write the certificate with its key, which PostgreSQL wants only its owner to read."""
        file.touch(0o600)
        self._certificate.private_key_and_cert_chain_pem.write_to_path(file)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._certificate.configure_cert(context)
        return context
