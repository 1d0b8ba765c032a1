"""A real Gateway for the private cluster: Traefik, as a process on its node.

Gateway API's own CRDs cannot be had without the network, so these stand-ins accept any fields.
It is Traefik that reads the chart's routes, with the API's Go types, and carries the calls.
"""

import json
import subprocess
from contextlib import contextmanager

from tests.cluster.access import kubectl

WEB_HOST, GRPC_HOST = "web.mathvote.test", "grpc.mathvote.test"  # node.sh gives them addresses.
_GROUP = "gateway.networking.k8s.io"
_PLURALS = {
    "GatewayClass": "gatewayclasses",
    "Gateway": "gateways",
    "HTTPRoute": "httproutes",
    "GRPCRoute": "grpcroutes",
    "TLSRoute": "tlsroutes",
    "BackendTLSPolicy": "backendtlspolicies",
    "ReferenceGrant": "referencegrants",
}


@contextmanager
def traefik_gateway(log):
    """Serves the Gateway "public" on port 443, with the certificate that the chart made."""
    _apply(*(_definition(kind, plural) for kind, plural in _PLURALS.items()))
    kubectl("wait", "--for=condition=Established", "crd", "--all")
    listener = {"name": "https", "port": 443, "protocol": "HTTPS"}
    listener["allowedRoutes"] = {"namespaces": {"from": "Same"}}
    listener["tls"] = {
        "mode": "Terminate",
        "certificateRefs": [{"group": "", "kind": "Secret", "name": "mathvote-server-tls"}],
    }
    _apply(
        _object("GatewayClass", "traefik", controllerName="traefik.io/gateway-controller"),
        _object("Gateway", "public", gatewayClassName="traefik", listeners=[listener]),
    )
    command = ["traefik", "--providers.kubernetesgateway", "--global.checknewversion=false"]
    command += ["--entrypoints.https.address=127.0.0.1:443", "--log.level=ERROR"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            yield
        finally:
            process.kill()
            print(log.read_text("utf-8")[-3000:])


def _apply(*items):
    kubectl(
        "apply", "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    )


def _object(kind, name, **spec):
    return {"apiVersion": f"{_GROUP}/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def _definition(kind, plural):
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"served": True, "schema": anything, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{_GROUP}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"},
        },
        "spec": {
            "group": _GROUP,
            "names": {"kind": kind, "plural": plural},
            "scope": "Cluster" if kind == "GatewayClass" else "Namespaced",
            "versions": [
                served | {"name": name, "storage": name == "v1"} for name in ("v1", "v1beta1")
            ],
        },
    }
