# Interpreters for the tests that need no container: $PYTHONS/VERSION/bin/python.

PYTHONS=$LAB/python
PYTHON_VERSIONS=(3.9 3.10 3.11 3.12 3.13 3.14)
WEB_PACKAGES=(fastapi-core "uvicorn-standard<0.49" gunicorn flask)

install_python() { # VERSION
  [[ -f $PYTHONS/$1/complete ]] && return
  say "installing Python $1"
  conda_install "$PYTHONS/$1" "python=$1" "${WEB_PACKAGES[@]}"
  touch "$PYTHONS/$1/complete"
}

install_pythons() {
  local version
  prepare_state
  for version in "${PYTHON_VERSIONS[@]}"; do exclusively "python$version" install_python "$version"; done
}
