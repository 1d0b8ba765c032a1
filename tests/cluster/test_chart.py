"""What the chart renders. test_proof.py runs it."""

import base64
import json
import re
import tomllib

import pytest
import yaml

from mathvote.server.settings import ServeSettings
from tests.cluster.rendering import CHART, render, template
from tests.support.processes import ROOT

GATEWAY = ("gateway.enabled=true", "gateway.parentRefs[0].name=public")
HOSTS = ("gateway.webHost=maths.example", "gateway.grpcHost=grpc.maths.example")


def pod(objects, name):
    return objects["Deployment", name]["spec"]["template"]


def environment(objects, name):
    (container,) = pod(objects, name)["spec"]["containers"]
    return {each["name"]: each.get("value") or each.get("valueFrom") for each in container["env"]}


@pytest.fixture(scope="module")
def defaults():
    return render("model.existingSecret=model-key", "model.name=m")


def test_the_chart_and_compose_follow_the_packages_version(defaults):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    chart = yaml.safe_load((CHART / "Chart.yaml").read_bytes())
    assert (chart["version"], chart["appVersion"]) == (version, version)
    for name in ("orchestrator", "executor"):
        assert pod(defaults, name)["spec"]["containers"][0]["image"] == f"mathvote-{name}:{version}"
    compose = (ROOT / "deploy/compose.yaml").read_text("utf-8")
    assert re.findall(r"\$\{TAG:-(.*?)\}", compose) == [version] * 2


def test_each_setting_that_the_chart_offers_or_sets_exists(defaults):
    schema = json.loads((CHART / "values.schema.json").read_bytes())
    offered = schema["properties"]["orchestrator"]["properties"]["settings"]["propertyNames"][
        "enum"
    ]
    variables = [name for name in environment(defaults, "orchestrator") if "MATHVOTE_" in name]
    names = {*offered, *(name.removeprefix("MATHVOTE_").lower() for name in variables)}
    assert names <= set(ServeSettings.model_fields)


@pytest.mark.parametrize("name", ["orchestrator", "executor", "valkey", "postgres"])
def test_every_pod_has_no_token_and_has_limits_and_probes(defaults, name):
    spec = pod(defaults, name)["spec"]
    (container,) = spec["containers"]
    assert spec["automountServiceAccountToken"] is False
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert {"readinessProbe", "livenessProbe"} <= set(container)
    assert all({"cpu", "memory"} <= set(container["resources"][k]) for k in ("requests", "limits"))


@pytest.mark.parametrize(
    ("name", "port"), [("executor", 50052), ("valkey", 6379), ("postgres", 5432)]
)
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
    own += ["postgres.externalUrl=postgresql://u@p:1/d", "postgres.existingSecret=own-password"]
    objects = render(*own, "executor.runtimeClassName=gvisor")
    assert not [key for key in objects if key[0] == "Secret" or key[1] in ("valkey", "postgres")]
    variables = environment(objects, "orchestrator")
    assert variables["MATHVOTE_JOB_STORE"] == "postgresql://u@p:1/d"
    assert variables["PGPASSWORD"]["secretKeyRef"]["name"] == "own-password"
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
        ("postgres.externalUrl=postgresql://u:hush@p/d", "postgres.existingSecret"),
        ("postgres=null,gateway=null,web=null", "--reset-then-reuse-values"),
        ("prometheusRule.enabled=true", "serviceMonitor.enabled"),
        ("gateway.enabled=true", "gateway.parentRefs"),
        (",".join(GATEWAY), "gateway.webHost"),
        (",".join([*GATEWAY, *HOSTS, "tls.source=certManager"]), "gateway.backendCA"),
    ],
)
def test_a_wrong_value_is_named(value, named):
    done = template(value)
    assert (done.returncode, named in done.stderr) == (1, True)


@pytest.mark.parametrize("store", ["valkey", "postgres"])
def test_a_store_has_a_password_and_a_volume_that_outlives_the_chart(defaults, store):
    claim = defaults["PersistentVolumeClaim", store]["metadata"]
    volume = pod(defaults, store)["spec"]["volumes"][0]
    assert volume["persistentVolumeClaim"]["claimName"] == claim["name"]
    assert claim["annotations"] == {"helm.sh/resource-policy": "keep"}
    assert defaults["Deployment", store]["spec"]["strategy"] == {"type": "Recreate"}
    password = environment(defaults, store)["PASSWORD"]
    assert password in environment(defaults, "orchestrator").values()
    assert password["secretKeyRef"]["name"] == defaults["Secret", store]["metadata"]["name"]


def test_valkey_appends_to_its_volume_and_the_volumes_can_be_changed(defaults):
    command = pod(defaults, "valkey")["spec"]["containers"][0]["command"]
    assert command[-4:] == ["--dir", "/data", "--appendonly", "yes"]
    objects = render("valkey.persistence.enabled=false", "postgres.persistence.size=3Gi")
    assert ("PersistentVolumeClaim", "valkey") not in objects
    resources = objects["PersistentVolumeClaim", "postgres"]["spec"]["resources"]
    assert resources["requests"]["storage"] == "3Gi"


def test_a_stores_private_authority_reaches_the_orchestrator():
    values = ["valkey.externalUrl=valkeys://v:1", "valkey.caSecret=MATHVOTE_VALKEY_CA"]
    values += ["postgres.externalUrl=postgresql://u@p/d", "postgres.caSecret=PGSSLROOTCERT"]
    objects = render(*values)
    spec, variables = pod(objects, "orchestrator")["spec"], environment(objects, "orchestrator")
    secrets = {each["name"]: each["secret"] for each in spec["volumes"] if "secret" in each}
    mounts = {f"{m['mountPath']}/ca.crt": m["name"] for m in spec["containers"][0]["volumeMounts"]}
    for name in ("MATHVOTE_VALKEY_CA", "PGSSLROOTCERT"):
        assert secrets[mounts[variables[name]]]["secretName"] == name
    assert variables["PGSSLMODE"] == "verify-full"


def test_each_route_reaches_its_port_over_tls_that_the_gateway_can_check(defaults):
    objects = render(*GATEWAY, *HOSTS)
    ports = {each["port"]: each["name"] for each in objects["Service", "mathvote"]["spec"]["ports"]}
    for kind, port in (("HTTPRoute", "web"), ("GRPCRoute", "grpc")):
        (rule,) = objects[kind, port]["spec"]["rules"]
        (backend,) = rule["backendRefs"]
        policy = objects["BackendTLSPolicy", port]["spec"]
        (target,) = policy["targetRefs"]
        assert (backend["name"], ports[backend["port"]]) == ("mathvote", port)
        assert (target["name"], target["sectionName"]) == ("mathvote", port)
        assert policy["validation"]["caCertificateRefs"][0]["name"] == "mathvote-ca"
    authority = base64.b64decode(objects["Secret", "server-tls"]["data"]["ca.crt"]).decode()
    assert objects["ConfigMap", "ca"]["data"] == {"ca.crt": authority}
    assert not [kind for kind, _ in defaults if kind.endswith(("Route", "TLSPolicy"))]


def test_a_gateway_can_check_a_public_certificate():
    public = ["tls.source=certManager", "tls.certManager.issuerRef.name=public"]
    public += ["tls.hosts={maths.example}", "gateway.backendCA=System"]
    objects = render(*GATEWAY, HOSTS[0], *public)
    validation = objects["BackendTLSPolicy", "web"]["spec"]["validation"]
    assert validation == {"hostname": "maths.example", "wellKnownCACertificates": "System"}
    assert not {("ConfigMap", "ca"), ("GRPCRoute", "grpc")} & set(objects)


def test_the_ingress_leads_to_the_web_port_and_is_optional(defaults):
    objects = render("web.ingress.enabled=true", "web.ingress.host=maths.example")
    spec = objects["Ingress", "web"]["spec"]
    backend = spec["rules"][0]["http"]["paths"][0]["backend"]["service"]
    ports = {each["name"]: each for each in objects["Service", backend["name"]]["spec"]["ports"]}
    assert ports[backend["port"]["name"]]["targetPort"] == "web"
    assert spec["tls"] == [{"hosts": ["maths.example"]}]
    assert ("Ingress", "web") not in defaults


def test_without_the_web_port_there_is_no_job_store():
    objects = render("web.enabled=false")
    assert not re.search("web|postgres", json.dumps(pod(objects, "orchestrator")))
    assert "postgres" not in {name for _, name in objects}
