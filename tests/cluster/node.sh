#!/usr/bin/env bash
# node.sh IMAGES.tar COMMAND...: starts a one-node Kubernetes with those images, and runs the
# command against it. One shared token guards it, so it must run under isolate.sh.
set -euo pipefail

[[ $(ip -o link | grep -cv -e ': lo:' -e 'state DOWN') == 0 ]] || { echo "Run this under isolate.sh." >&2; exit 2; }
images=$1 here=$(cd "$(dirname "$0")" && pwd)
shift
node=10.77.0.1 pods=10.78.0.0/24 services=10.79.0.0/24 work=/run/cluster
mkdir -p $work/cni
pushd $work >/dev/null

start() { "$@" >"$1.log" 2>&1 & }
wait_for() {
  for _ in {1..240}; do "$@" &>/dev/null && return; sleep 0.5; done
  tail -n 15 ./*.log >&2
  echo "Timed out waiting for: $*" >&2
  exit 1
}

hostname node
echo "127.0.0.1 localhost node web.mathvote.test grpc.mathvote.test" >hosts
mount --bind hosts /etc/hosts
ip link add node type bridge
ip address add $node/24 dev node
ip link set node up
ip route add $services dev node
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables

openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=cluster \
  -addext "subjectAltName=IP:127.0.0.1,IP:$node,IP:10.79.0.1" 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
export KUBECONFIG=$work/kubeconfig
cat >kubeconfig <<END
apiVersion: v1
kind: Config
current-context: private
contexts: [{name: private, context: {cluster: private, user: admin}}]
clusters: [{name: private, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $work/cert.pem}}]
users: [{name: admin, user: {token: "$token"}}]
END
chmod 600 kubeconfig

cat >containerd.toml <<END
version = 2
root = "$work/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "mathvote-test-pause:1"
restrict_oom_score_adj = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$work/cni"}
END
cat >cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "pods", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "$pods", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
failSwapOn: false
failCgroupV1: false
resolvConf: ""
clusterDNS: [$node]
clusterDomain: cluster.local
# An image that is collected could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END
cat >Corefile <<END
cluster.local:53 {
  bind $node
  kubernetes cluster.local {
    kubeconfig $work/kubeconfig private
  }
}
END

start containerd --config containerd.toml
start etcd --data-dir etcd --unsafe-no-fsync
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node \
  --tls-cert-file cert.pem --tls-private-key-file key.pem --token-auth-file tokens.csv \
  --authorization-mode RBAC --service-account-key-file key.pem --service-account-issuer private \
  --service-account-signing-key-file key.pem --service-cluster-ip-range $services \
  --kubelet-preferred-address-types Hostname
wait_for ctr version
ctr --namespace k8s.io images import "$images" >/dev/null
wait_for kubectl get --raw /readyz
alone=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0)
start kube-controller-manager "${alone[@]}" --service-account-private-key-file key.pem --root-ca-file cert.pem \
  --horizontal-pod-autoscaler-cpu-initialization-period 10s
start kube-scheduler "${alone[@]}"
start kubelet --kubeconfig kubeconfig --config kubelet.yaml --root-dir $work/kubelet --node-ip $node
start kube-proxy --kubeconfig kubeconfig --proxy-mode iptables --cluster-cidr $pods \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 \
  --conntrack-tcp-timeout-close-wait 0 --oom-score-adj 0
start coredns -conf Corefile
wait_for kubectl wait --for=condition=Ready node/node --timeout=1s

# What a real cluster has beside: resource metrics for the autoscaler, and volumes to claim.
start python "$here/metrics_api.py" cert.pem key.pem
wait_for kubectl get namespace kube-system
kubectl apply -f - >/dev/null <<END
apiVersion: v1
kind: Service
metadata: {name: metrics, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  service: {name: metrics, namespace: kube-system, port: 4443}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
END
for size in 1 10; do
  mkdir volume-$size
  kubectl apply -f - >/dev/null <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume-$size}
spec:
  capacity: {storage: ${size}Gi}
  accessModes: [ReadWriteOnce]
  local: {path: $work/volume-$size}
  nodeAffinity:
    required: {nodeSelectorTerms: [matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]]}
END
done
wait_for kubectl get --raw /apis/metrics.k8s.io/v1beta1/namespaces/default/pods

popd >/dev/null
CLUSTER_CONTEXT=private "$@"
