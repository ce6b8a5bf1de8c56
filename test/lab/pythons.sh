# Interpreters for the tests that need no container: $PYTHONS/VERSION/bin/python.

PYTHONS=$LAB/python
PYTHON_VERSIONS=(3.9 3.10 3.11 3.12 3.13 3.14 3.15)
WEB_PACKAGES=(fastapi-core "uvicorn-standard<0.49" gunicorn flask)
# conda-forge has not built all of those for the newest Python, so that one gets like versions from PyPI.
NEWEST_PYTHON=3.15
WEB_WHEELS=('fastapi<0.137' 'uvicorn[standard]<0.49' 'gunicorn<26' flask)

pip_of() { # VERSION ARGUMENT...
  "$PYTHONS/$1/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
    --no-warn-script-location "${@:2}" >&2
}

install_python() { # VERSION
  [[ -f $PYTHONS/$1/complete ]] && return
  say "installing Python $1"
  if [[ $1 == "$NEWEST_PYTHON" ]]; then
    conda_install "$PYTHONS/$1" "python=$1.*=*_cp${1/./}" pip
    pip_of "$1" "${WEB_WHEELS[@]}"
  else
    conda_install "$PYTHONS/$1" "python=$1" "${WEB_PACKAGES[@]}"
  fi
  touch "$PYTHONS/$1/complete"
}

install_pythons() {
  local version
  prepare_state
  for version in "${PYTHON_VERSIONS[@]}"; do exclusively "python$version" install_python "$version"; done
}
