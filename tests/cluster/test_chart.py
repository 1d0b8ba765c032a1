"""What the chart renders. test_proof.py runs it."""

import json
import subprocess

import pytest
import yaml

from tests.support.needs import need_programs
from tests.support.processes import ROOT


def template(*values):
    need_programs("helm")
    command = ["helm", "template", "mathvote", ROOT / "deploy/helm/mathvote"]
    return subprocess.run(
        [*command, *(f"--set={v}" for v in values)], capture_output=True, text=True
    )


def render(*values):
    done = template(*values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {
        (each["kind"], each["metadata"]["name"].removeprefix("mathvote-")): each for each in objects
    }


def pod(objects, name):
    return objects["Deployment", name]["spec"]["template"]


@pytest.fixture(scope="module")
def defaults():
    return render("model.existingSecret=model-key", "model.name=m")


@pytest.mark.parametrize("name", ["orchestrator", "executor", "valkey"])
def test_every_pod_has_no_token_and_has_limits_and_probes(defaults, name):
    spec = pod(defaults, name)["spec"]
    (container,) = spec["containers"]
    assert spec["automountServiceAccountToken"] is False
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert {"readinessProbe", "livenessProbe"} <= set(container)
    assert all({"cpu", "memory"} <= set(container["resources"][k]) for k in ("requests", "limits"))


@pytest.mark.parametrize(("name", "port"), [("executor", 50052), ("valkey", 6379)])
def test_only_the_orchestrator_gets_in_and_nothing_gets_out(defaults, name, port):
    def selected(selector):
        labels = {
            name: pod(defaults, name)["metadata"]["labels"]
            for kind, name in defaults
            if kind == "Deployment"
        }
        return [name for name in labels if selector["matchLabels"].items() <= labels[name].items()]

    policy = defaults["NetworkPolicy", name]["spec"]
    (rule,) = policy["ingress"]
    (peer,) = rule["from"]
    assert (selected(policy["podSelector"]), selected(peer["podSelector"])) == (
        [name],
        ["orchestrator"],
    )
    assert (list(peer), rule["ports"]) == (["podSelector"], [{"port": port}])
    assert ("Egress" in policy["policyTypes"], "egress" in policy) == (True, False)


def test_the_executor_gets_no_secret_but_its_certificate(defaults):
    text = json.dumps(pod(defaults, "executor"))
    assert (text.count("secretName"), "secretKeyRef" in text) == (1, False)
    assert "mathvote-executor-tls" in text


def test_with_your_own_secrets_the_chart_makes_none():
    own = [f"tls.existing.{part}=own-{part}" for part in ("server", "client", "executor")]
    own += ["tls.source=existing", "tenants.existingSecret=own", "valkey.externalUrl=valkeys://v:1"]
    objects = render(*own, "executor.runtimeClassName=gvisor")
    assert not [key for key in objects if key[0] == "Secret" or key[1] == "valkey"]
    assert pod(objects, "executor")["spec"]["runtimeClassName"] == "gvisor"


def test_cert_manager_issues_each_secret_that_a_pod_mounts():
    objects = render(
        "tls.source=certManager",
        "tls.certManager.issuerRef.name=public",
        "tls.hosts={maths.example}",
    )
    issued = {
        each["spec"]["secretName"]: each["spec"]
        for (kind, _), each in objects.items()
        if kind == "Certificate"
    }
    volumes = [
        v for name in ("orchestrator", "executor") for v in pod(objects, name)["spec"]["volumes"]
    ]
    mounted = {volume["secret"]["secretName"] for volume in volumes if "secret" in volume}
    assert mounted - set(issued) == {"mathvote-tenants"}
    server, client = issued["mathvote-server-tls"], issued["mathvote-client-tls"]
    assert (server["issuerRef"]["name"], server["dnsNames"]) == ("public", ["maths.example"])
    assert (client["issuerRef"]["name"], client["dnsNames"]) == (
        "mathvote-issuer",
        ["mathvote-orchestrator"],
    )


def test_the_service_monitor_selects_the_metrics_service():
    objects = render(
        "serviceMonitor.enabled=true", "networkPolicy.metricsFrom[0].podSelector.matchLabels.app=p"
    )
    wanted = objects["ServiceMonitor", "mathvote"]["spec"]["selector"]["matchLabels"]
    assert wanted.items() <= objects["Service", "metrics"]["metadata"]["labels"].items()
    assert objects["NetworkPolicy", "executor"]["spec"]["ingress"][1]["ports"] == [{"port": 9090}]


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("executor.replica=3", "replica"),
        ("tls.source=vault", "source"),
        ("tls.source=existing", "tls.existing"),
        ("model.baseUrl=localhost", "baseUrl"),
        ("model.baseUrl=http://m/v1", "model.name"),
        ("orchestrator.settings.shot=1", "shot"),
        ("web.ingress.enabled=true", "web.ingress.host"),
    ],
)
def test_a_wrong_value_is_named(value, named):
    done = template(value)
    assert (done.returncode, named in done.stderr) == (1, True)


def test_valkey_can_keep_its_records_on_a_volume(defaults):
    objects = render("valkey.persistence.enabled=true", "valkey.persistence.size=3Gi")
    spec, claim = pod(objects, "valkey")["spec"], objects["PersistentVolumeClaim", "valkey"]
    assert spec["containers"][0]["command"][-4:] == ["--dir", "/data", "--appendonly", "yes"]
    assert spec["volumes"][0]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert claim["spec"]["resources"]["requests"]["storage"] == "3Gi"
    assert ("PersistentVolumeClaim", "valkey") not in defaults


def test_valkeys_private_authority_reaches_the_orchestrator():
    spec = pod(
        render("valkey.externalUrl=valkeys://v:1", "valkey.caSecret=own-ca"), "orchestrator"
    )["spec"]
    (container,) = spec["containers"]
    (path,) = (each["value"] for each in container["env"] if each["name"] == "MATHVOTE_VALKEY_CA")
    (name,) = (m["name"] for m in container["volumeMounts"] if path == f"{m['mountPath']}/ca.crt")
    assert [v["secret"]["secretName"] for v in spec["volumes"] if v["name"] == name] == ["own-ca"]


def test_the_ingress_leads_to_the_web_port_and_is_optional(defaults):
    objects = render("web.ingress.enabled=true", "web.ingress.host=maths.example")
    spec = objects["Ingress", "web"]["spec"]
    backend = spec["rules"][0]["http"]["paths"][0]["backend"]["service"]
    ports = {each["name"]: each for each in objects["Service", backend["name"]]["spec"]["ports"]}
    assert ports[backend["port"]["name"]]["targetPort"] == "web"
    assert spec["tls"] == [{"hosts": ["maths.example"]}]
    assert ("Ingress", "web") not in defaults
    assert "web" not in json.dumps(pod(render("web.enabled=false"), "orchestrator"))
