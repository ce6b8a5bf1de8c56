# A one-node Kubernetes cluster: etcd, API server, controllers, scheduler, kubelet and containerd.
# It has no kube-proxy and no DNS. The API server is reached on the machine's loopback.

KUBE=$LAB/kube
API_PORT=${LAB_API_PORT:-16443}
NODE_IP=10.243.0.1

on_node() { ctr --address "$LAB/containerd.sock" --namespace k8s.io "$@"; }

load_image() {
  local mark
  mark=$LAB/containerd/loaded/${1//\//_}@$(docker image inspect --format '{{.Id}}' "$1")
  [[ -f $mark ]] && return
  docker save "$1" | on_node images import - >/dev/null
  mkdir -p "$(dirname "$mark")"
  touch "$mark"
}

load_images() {
  local image
  for image; do exclusively load load_image "$image"; done
}

write_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$KUBE/tokens.csv"
  openssl genrsa -out "$KUBE/accounts.key" 2048 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=lab -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$KUBE/api.key" -out "$KUBE/api.crt" 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /O=system:masters/CN=admin \
    -keyout "$KUBE/admin.key" -out "$KUBE/admin.crt" 2>/dev/null
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab, namespace: default}}]
users:
  - {name: by-token, user: {token: "$token"}}
  - {name: lab, user: {client-certificate: kube/admin.crt, client-key: kube/admin.key}}
clusters:
  - name: lab
    cluster: {server: "https://127.0.0.1:$API_PORT", certificate-authority-data: "$(base64 -w0 "$KUBE/api.crt")"}
YAML
}

write_node_configuration() {
  cat >"$KUBE/containerd.toml" <<TOML
version = 2
root = "$LAB/containerd"
state = "$LAB/containerd-run"
[grpc]
address = "$LAB/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/podbreak-lab/pause:latest"
restrict_oom_score_adj = true # root may lack CAP_SYS_RESOURCE
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$TOOLS/lib/cni"
conf_dir = "$KUBE/cni"
TOML
  cat >"$KUBE/cni/10-lab.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "dataDir": "$KUBE/addresses"}}]}
JSON
  cat >"$KUBE/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$LAB/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
makeIPTablesUtilChains: false
podLogsDir: $KUBE/pod-logs
resolvConf: ""
YAML
}

# Runs in a mount namespace of its own, which containerd and the kubelet must share. The kubelet insists on
# some machine-wide sysctls, and is shown private copies of them.
run_node() {
  local setting copy
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$KUBE/sysctl/$(basename "${setting%=*}")
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  start containerd containerd --config "$KUBE/containerd.toml"
  await containerd on_node version
  exec kubelet --config "$KUBE/kubelet.yaml" --kubeconfig "$KUBECONFIG" --root-dir "$KUBE/kubelet" \
    --cert-dir "$KUBE/kubelet-pki" --hostname-override lab --node-ip "$NODE_IP"
}

start_control_plane() {
  start etcd "${INSIDE[@]}" etcd --data-dir "$KUBE/etcd" --unsafe-no-fsync
  start apiserver "${INSIDE[@]}" kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port "$API_PORT" \
    --advertise-address "$NODE_IP" --tls-cert-file "$KUBE/api.crt" --tls-private-key-file "$KUBE/api.key" \
    --token-auth-file "$KUBE/tokens.csv" --client-ca-file "$KUBE/admin.crt" --authorization-mode RBAC --allow-privileged \
    --service-account-issuer https://lab --service-account-key-file "$KUBE/accounts.key" \
    --service-account-signing-key-file "$KUBE/accounts.key" --service-cluster-ip-range 10.96.0.0/24 \
    --kubelet-preferred-address-types InternalIP
  # A Unix socket crosses from the machine's network into the lab's.
  start relay-in "${INSIDE[@]}" socat "UNIX-LISTEN:$KUBE/api.sock,fork,unlink-early,backlog=128" "TCP:127.0.0.1:$API_PORT,nodelay"
  start relay-out socat "TCP-LISTEN:$API_PORT,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=128" "UNIX-CONNECT:$KUBE/api.sock"
  await apiserver kubectl get --raw /readyz
  start controllers "${INSIDE[@]}" kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false \
    --service-account-private-key-file "$KUBE/accounts.key" --root-ca-file "$KUBE/api.crt" --secure-port 0
  start scheduler "${INSIDE[@]}" kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
}

start_node() {
  if ! ip -n "$NETNS" link show node0 >/dev/null 2>&1; then
    ip -n "$NETNS" link add node0 type bridge
    ip -n "$NETNS" address add "$NODE_IP/24" dev node0
    ip -n "$NETNS" link set node0 up
  fi
  start kubelet "${INSIDE[@]}" unshare --mount --propagation private "$SELF" node "$LAB"
  await containerd on_node version
  has_image pause || tar -C / -c -h bin/busybox |
    docker import --change 'ENTRYPOINT ["/bin/busybox", "sleep", "2147483647"]' - podbreak-lab/pause >/dev/null
  load_images podbreak-lab/pause
  await kubelet kubectl wait --for condition=Ready node/lab --timeout 1s
}

cluster_up() {
  if ! running apiserver || ! running kubelet; then
    # Start empty: pods that a killed cluster still lists would all come back.
    stop_cluster_daemons
    rm -rf "$KUBE/etcd"
    mkdir -p "$KUBE"/{cni,sysctl}
    write_credentials
    write_node_configuration
  fi
  start_control_plane
  start_node
  await controllers kubectl get serviceaccount default
}

stop_cluster_daemons() { stop kubelet scheduler controllers relay-out relay-in apiserver etcd containerd; }

# Containers outlive containerd, so they are ended first, once no kubelet can restart them.
cluster_down() {
  local task
  stop kubelet
  if running containerd; then
    for task in $(on_node tasks list --quiet); do on_node tasks delete --force "$task" >/dev/null 2>&1 || true; done
  fi
  stop_cluster_daemons
}
