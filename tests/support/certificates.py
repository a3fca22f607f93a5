"""Certificates that the openssl command makes for a test."""

import pathlib
import ssl
import subprocess

EC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")


def openssl(*words, stdin=None):
    return subprocess.run(
        ["openssl", *map(str, words)], input=stdin, capture_output=True, check=True
    ).stdout


class Certificate:
    """A certificate and its key; a root authority if it has no issuer. Negative days expire it."""

    def __init__(self, folder, name, issuer=None, days=90, key=EC, hosts="IP:127.0.0.1", **more):
        """`subject` is as "openssl req" takes it, and `is_authority` makes an intermediate."""
        self.folder = pathlib.Path(folder)
        self.path, self.key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        subject = more.get("subject", f"/CN={name}")
        request = ["req", "-nodes", "-keyout", self.key, "-subj", subject, "-newkey", *key]
        if more.get("is_authority"):
            request += ["-addext", "basicConstraints=critical,CA:true"]
        if issuer:
            csr = openssl(*request, "-addext", f"subjectAltName={hosts}")
            signer = ["-CA", issuer.path, "-CAkey", issuer.key, "-copy_extensions", "copy"]
            openssl("x509", "-req", *signer, "-days", days, "-out", self.path, stdin=csr)
        else:
            openssl(*request, "-x509", "-days", days, "-out", self.path)

    def issue(self, name, **options):
        return Certificate(self.folder, name, self, **options)

    def revocation_list(self, *revoked):
        """Returns this authority's CRL of the given certificates, as PEM."""
        index, config = self.folder / "index", self.folder / "ca.conf"
        index.write_text("")
        config.write_text(f"[ca]\ndefault_ca=own\n[own]\ndatabase={index}\ndefault_md=sha256\n")
        signer = ["ca", "-config", config, "-cert", self.path, "-keyfile", self.key]
        for certificate in revoked:
            openssl(*signer, "-revoke", certificate.path)
        return openssl(*signer, "-gencrl", "-crldays", 1)

    def settings(self):
        return [f"tls.certificate={self.path}", f"tls.key={self.key}"]


def client_context(trusted, own=None):
    context = ssl.create_default_context(cafile=trusted)
    if own:
        context.load_cert_chain(own.path, own.key)
    return context
