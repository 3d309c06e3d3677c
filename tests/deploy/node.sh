#!/usr/bin/env bash
# Kubernetes on one node, in the current folder. It must be the first process of new network, mount and PID
# namespaces: it then reaches nothing outside, and everything ends with it.
set -euo pipefail
[ $$ = 1 ]
here=$PWD address=10.244.0.1

ip link set lo up
ip link add pods type bridge
ip address add $address/24 dev pods
ip link set pods up
mount --make-rshared /
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /var/lib
mount -t tmpfs tmpfs /var/log
# The kubelet gets copies of the settings that it would change for the whole machine.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  cat "/proc/sys/$setting" > "/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done
echo "nameserver $address" > resolv.conf
mount --bind resolv.conf /etc/resolv.conf

start() { "$@" > "$1.log" 2>&1 & }
patiently() { until "$@" > /dev/null 2>&1; do sleep 0.2; done; }

mkdir cni
cat > cni/pods.conf <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "bridge", "bridge": "pods",
 "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "gateway": "$address"}}
END
cat > containerd.toml <<END
version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$here/cni" }
END
start containerd --config containerd.toml

token=$(openssl rand -hex 16)
openssl ecparam -name prime256v1 -genkey -noout -out accounts.key
echo "$token,admin,1,system:masters" > tokens.csv
start etcd --data-dir /var/lib/etcd
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address --cert-dir certificates \
  --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
  --service-account-issuer https://$address --service-account-key-file accounts.key \
  --service-account-signing-key-file accounts.key
export KUBECONFIG=$here/kubeconfig
cat > kubeconfig <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "node",
 "clusters": [{"name": "node", "cluster": {"server": "https://$address:6443",
                                           "certificate-authority": "$here/certificates/apiserver.crt"}}],
 "users": [{"name": "admin", "user": {"token": "$token"}}],
 "contexts": [{"name": "node", "context": {"cluster": "node", "user": "admin", "namespace": "tway"}}]}
END
chmod 600 kubeconfig
patiently ctr version
ctr --namespace k8s.io images import images.tar
patiently kubectl get --raw /readyz

cat > kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [$address]
clusterDomain: cluster.local
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: { memory.available: 1Mi }
imageGCHighThresholdPercent: 100
nodeStatusUpdateFrequency: 2s
syncFrequency: 3s
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
END
cat > Corefile <<END
. {
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $KUBECONFIG node
  }
}
END
start kubelet --config kubelet.yaml --kubeconfig kubeconfig --hostname-override $address --node-ip $address
start kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --root-ca-file certificates/apiserver.crt \
  --flex-volume-plugin-dir /var/lib/flex
start kube-scheduler --kubeconfig kubeconfig --leader-elect=false
start coredns

kubectl create namespace tway
kubectl label namespace tway pod-security.kubernetes.io/{enforce,warn}=restricted
kubectl create namespace monitoring
for volume in {1..8}; do
  mkdir "/var/lib/volume-$volume"
  cat <<END
{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "volume-$volume"},
 "spec": {"capacity": {"storage": "100Gi"}, "accessModes": ["ReadWriteOnce", "ReadWriteMany"],
          "local": {"path": "/var/lib/volume-$volume"},
          "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
            {"key": "kubernetes.io/os", "operator": "Exists"}]}]}}}}
END
done | kubectl create -f -
patiently kubectl wait --for=condition=Ready node/$address
patiently kubectl get serviceaccount default
echo "the node is ready" >&2
wait
