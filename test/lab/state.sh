# Where the lab keeps its state, and how it starts, finds and stops its daemons.

LAB=${LAB_DIR:-/var/tmp/lab}
NETNS=${LAB_NETNS:-lab}
TOOLS=$LAB/tools
# Engine and cluster get a network of their own, so their bridges and firewall rules never touch the machine's.
INSIDE=(nsenter "--net=/run/netns/$NETNS")
export DOCKER_HOST=unix://$LAB/docker.sock KUBECONFIG=$LAB/kubeconfig PATH=$TOOLS/bin:$PATH
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY

say() { echo "lab: $*" >&2; }
fail() { say "$*"; exit 1; }

prepare_state() {
  ((EUID == 0)) || fail "needs root"
  mkdir -p "$LAB"/{log,pid,lock}
}

# A pid file outlives a kill and its number may be reused, so the command line must name the lab too.
running() { [[ -f $LAB/pid/$1 ]] && grep -qsaF "$LAB" "/proc/$(<"$LAB/pid/$1")/cmdline"; }

start() { # NAME COMMAND...
  running "$1" && return
  setsid "${@:2}" >"$LAB/log/$1" 2>&1 </dev/null &
  echo $! >"$LAB/pid/$1"
}

stop() { # NAME...
  local name
  for name; do
    running "$name" || continue
    kill "$(<"$LAB/pid/$name")"
    for _ in {1..100}; do
      running "$name" || continue 2
      sleep 0.2
    done
    kill -KILL "$(<"$LAB/pid/$name")"
  done
}

await() { # DAEMON COMMAND...
  local deadline=$((SECONDS + 180))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      tail -n 20 "$LAB/log/$1" >&2
      fail "$1 did not come up: '${*:2}' keeps failing"
    fi
    sleep 0.3
  done
}

# Test files run in parallel and may ask for the same thing. The command must start no daemon: it would keep the lock.
exclusively() { # LOCK COMMAND...
  (
    flock 9
    "${@:2}"
  ) 9>"$LAB/lock/$1"
}

apt_install() {
  say "installing $*"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >"$LAB/log/apt"
}

# Where this machine gets Debian from, for building a root of another release.
debian_mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p; }

conda_install() { # PREFIX ARGUMENT...
  hash micromamba 2>/dev/null || fail "needs micromamba"
  rm -rf "$1"
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}
