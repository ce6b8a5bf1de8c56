# The Docker engine, and the tools that everything else needs.

install_tools() {
  hash docker dockerd containerd runc iptables mmdebstrap socat busybox ip gcc openssl 2>/dev/null ||
    apt_install docker.io containerd runc iptables mmdebstrap socat busybox-static iproute2 gcc libc6-dev openssl
  [[ -x $TOOLS/bin/kubelet ]] ||
    conda_install "$TOOLS" kubernetes-{server,node,client} etcd cni-plugins docker-compose
}

create_network() {
  "${INSIDE[@]}" true 2>/dev/null && return
  rm -f "/run/netns/$NETNS" # the mount point of a namespace that is gone
  ip netns add "$NETNS"
  ip -n "$NETNS" link set lo up
}

engine_up() {
  prepare_state
  exclusively tools install_tools
  create_network
  running dockerd || rm -f "$LAB/dockerd.pid" "$LAB/docker-run/containerd/containerd.pid" # left by a kill
  start dockerd "${INSIDE[@]}" unshare --mount --propagation private dockerd --host "$DOCKER_HOST" \
    --data-root "$LAB/docker" --exec-root "$LAB/docker-run" --pidfile "$LAB/dockerd.pid"
  await dockerd docker info
}

engine_down() { stop dockerd; }
