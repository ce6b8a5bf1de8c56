# Base images, named podbreak-lab/KIND. test/support/docker.ts says what each kind is for.
# Like python:slim, they keep Python in /usr/local, and have no debugpy, gdb, ps or compiled standard library.

DEFAULT_IMAGES=(no-python static shared non-pie python3.8)
SERVER_PACKAGES=(gevent django celery uwsgi hypercorn granian setproctitle tini)
IMAGE_PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin

has_image() { docker image inspect "podbreak-lab/$1" >/dev/null 2>&1; }

# Each builder gets the kind, and fills the empty folder $STAGE.
from_debian() { # KIND [PACKAGE,...]
  local sources=/etc/apt/sources.list.d/debian.sources
  [[ -f $sources ]] || sources=/etc/apt/sources.list
  mmdebstrap --quiet --variant=essential ${2:+"--include=$2"} --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt=force-unsafe-io \
    --customize-hook='[ ! -e "$1/usr/bin/python3" ] || ln -s python3 "$1/usr/bin/python"' \
    "$(source /etc/os-release && echo "$VERSION_CODENAME")" "$STAGE/root.tar" "$sources"
  docker import --change "ENV PATH=$IMAGE_PATH" --change 'CMD ["bash"]' "$STAGE/root.tar" "podbreak-lab/$1" >/dev/null
}

add_stage_to() { # BASE-KIND KIND
  local box
  build_image "$1"
  box=$(docker create "podbreak-lab/$1" python)
  tar -C "$STAGE" -c usr | docker cp - "$box:/"
  docker commit "$box" "podbreak-lab/$2" >/dev/null
  docker rm "$box" >/dev/null
}

# What a builder has put in $STAGE/wheels is added.
from_conda() { # KIND VERSION [PACKAGE...]
  local prefix=$STAGE/usr/local
  conda_install "$prefix" --relocate-prefix /usr/local "python=$2" pip "${@:3}"
  rm -rf "$prefix"/{conda-meta,include,man,share/{doc,info,man}}
  find "$prefix" -name site-packages -prune -o -name __pycache__ -prune -exec rm -r {} +
  [[ ! -d $STAGE/wheels ]] || cp -a "$STAGE"/wheels/. "$prefix"
  add_stage_to no-python "$1"
}

with_newest_python() { # KIND
  local python=python$NEWEST_PYTHON
  exclusively "$python" install_python "$NEWEST_PYTHON"
  pip_of "$NEWEST_PYTHON" --ignore-installed --prefix "$STAGE/wheels" "${WEB_WHEELS[@]}"
  sed -i "1s|.*|#!/usr/local/bin/$python|" "$STAGE"/wheels/bin/*
  from_conda "$1" "$NEWEST_PYTHON.*=*_cp${NEWEST_PYTHON/./}"
}

# conda-forge links its python statically. This is the launcher that a build with --enable-shared has instead.
with_shared_libpython() { # KIND
  exclusively python3.12 install_python 3.12
  mkdir -p "$STAGE"/usr/local/{bin,lib}
  cp "$PYTHONS/3.12/lib/libpython3.12.so.1.0" "$STAGE/usr/local/lib"
  echo 'int Py_BytesMain(int, char **); int main(int c, char **v) { return Py_BytesMain(c, v); }' |
    gcc -x c - -x none "$PYTHONS/3.12/lib/libpython3.12.so.1.0" -Wl,-rpath,'$ORIGIN/../lib' -o "$STAGE/usr/local/bin/python3.12"
  add_stage_to static "$1"
}

# What the benchmark compares with: the static image's Python, in an image prepared with gdb and debugpy.
with_stock_debugpy() { # KIND
  local box
  build_image static
  box=$(docker create podbreak-lab/static python)
  mkdir "$STAGE/usr"
  docker cp "$box:/usr/local" "$STAGE/usr"
  docker rm "$box" >/dev/null
  python3 -m pip install --quiet --no-deps --only-binary :all: --python-version 3.12 --no-compile \
    --target "$STAGE/usr/local/lib/python3.12/site-packages" debugpy==1.8.22
  add_stage_to gdb "$1"
}

build_missing() { # KIND
  has_image "$1" && return
  say "building podbreak-lab/$1"
  local STAGE=$LAB/stage/$1
  rm -rf "$STAGE"
  mkdir -p "$STAGE"
  case $1 in
    no-python) from_debian "$1" ;;
    non-pie) from_debian "$1" python3,python3-fastapi,python3-uvicorn,python3-flask,gunicorn ;;
    static) from_conda "$1" 3.12 "${WEB_PACKAGES[@]}" ;;
    shared) with_shared_libpython "$1" ;;
    servers) from_conda "$1" 3.12 "${WEB_PACKAGES[@]}" "${SERVER_PACKAGES[@]}" ;;
    old-servers) from_debian "$1" python3,python3-flask,gunicorn,python3-gevent,python3-celery,uwsgi-core,uwsgi-plugin-python3 ;;
    gdb) from_debian "$1" gdb ;;
    stock) with_stock_debugpy "$1" ;;
    python3.8) from_conda "$1" 3.8 ;;
    "python$NEWEST_PYTHON") with_newest_python "$1" ;;
    python3.*) from_conda "$1" "${1#python}" "${WEB_PACKAGES[@]}" ;;
    *) fail "no image kind '$1'; there are ${DEFAULT_IMAGES[*]}, servers, old-servers, stock and python3.N" ;;
  esac
  rm -rf "$STAGE"
}

build_image() { exclusively "image-$1" build_missing "$1"; }

build_images() { # [KIND...]
  local kind
  (($#)) || set -- "${DEFAULT_IMAGES[@]}"
  for kind; do build_image "$kind"; done
}
