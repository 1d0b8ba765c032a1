"""Serves the kubelet's own CPU figures as the resource metrics API, for the private cluster.

It does the job of metrics-server, which cannot be installed without a registry. The autoscaler and
the figures that it acts on are real. Usage: metrics_api.py CERTIFICATE KEY
"""

import http.server
import json
import ssl
import subprocess
import sys
import urllib.request
from urllib.parse import parse_qs, urlsplit

GROUP = "metrics.k8s.io/v1beta1"
# The API server's proxy refuses a node on loopback. The kubelet's certificate is its own.
SUMMARY = "https://127.0.0.1:10250/stats/summary?only_cpu_and_memory=true"
KUBELET = urllib.request.build_opener(
    urllib.request.ProxyHandler({}),
    urllib.request.HTTPSHandler(context=ssl._create_unverified_context()),
)
RESOURCES = [{"name": "pods", "namespaced": True, "kind": "PodMetrics", "verbs": ["list"]}]


def pod_metrics(namespace, selector):
    command = ["kubectl", "get", "pods", "-ojson", "-n", namespace, f"--selector={selector}"]
    chosen = json.loads(subprocess.check_output(command))["items"]
    labels = {pod["metadata"]["name"]: pod["metadata"]["labels"] for pod in chosen}
    with KUBELET.open(SUMMARY) as response:
        summary = json.load(response)
    for pod in summary["pods"]:
        name, measured = pod["podRef"]["name"], pod.get("containers") or []
        if (
            name in labels
            and measured
            and all("usageNanoCores" in c.get("cpu", ()) for c in measured)
        ):
            yield {
                "metadata": {"name": name, "namespace": namespace, "labels": labels[name]},
                "timestamp": measured[0]["cpu"]["time"],
                "window": "15s",
                "containers": [
                    {"name": each["name"], "usage": {"cpu": f"{each['cpu']['usageNanoCores']}n"}}
                    for each in measured
                ],
            }


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        match url.path.removeprefix(f"/apis/{GROUP}").split("/"):
            case [""]:
                body = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": GROUP}
                body["resources"] = RESOURCES
            case ["", "namespaces", namespace, "pods"]:
                items = pod_metrics(namespace, parse_qs(url.query).get("labelSelector", [""])[0])
                body = {"kind": "PodMetricsList", "apiVersion": GROUP, "items": list(items)}
            case _:
                return self.send_error(404)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        return self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 4443), Handler)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*sys.argv[1:])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
