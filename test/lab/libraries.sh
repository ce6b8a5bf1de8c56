# Real libraries for the tests of values and of `await`: $LIBRARIES/SET is a folder for PYTHONPATH, or a prefix.

LIBRARIES=$LAB/libraries
COMMON_LIBRARIES=(requests httpx jinja2 gunicorn uvicorn greenlet)
CURRENT_LIBRARIES=('django==6.*' 'djangorestframework==3.*' 'sqlalchemy==2.*' 'pydantic==2.*' 'starlette==1.*' fastapi
  'flask==3.*' 'werkzeug==3.*' 'celery==5.*' 'numpy==2.*' 'pandas==3.*' 'polars==2.*')
# The major version before. Those of Django REST framework and requests do not run on Python 3.9, and httpx has none.
PREVIOUS_LIBRARIES=('django==5.*' 'djangorestframework==3.14.*' 'sqlalchemy==1.4.*' 'pydantic==1.*' 'starlette==0.*'
  'fastapi<0.126' 'flask==2.*' 'werkzeug==2.*' 'numpy==1.*' 'pandas==2.*' 'polars==1.*' 'setuptools<80')
# What the fixture `orders` uses, beside the web packages that each interpreter has.
ORDERS_LIBRARIES=(django celery sqlalchemy greenlet requests httpx aiohttp asyncpg 'psycopg[binary]' psycopg2-binary
  sentry-sdk opentelemetry-sdk opentelemetry-instrumentation-{django,flask,fastapi,threading})
# Two whole applications, for test/applications.
WAGTAIL_LIBRARIES=('wagtail==8.0.1' 'django==6.1.3' 'django-tasks-db==0.13.0' 'gunicorn==27.0.1')
PREFECT_LIBRARIES=('prefect==3.9.1')

pip_install() { # VERSION FOLDER ARGUMENT...
  exclusively "python$1" install_python "$1"
  pip_of "$1" --no-compile --no-warn-conflicts --target "$2/site-packages" "${@:3}"
}

install_set() { # SET
  local folder=$LIBRARIES/$1
  [[ -f $folder/complete ]] && return
  say "installing the libraries $1"
  rm -rf "$folder"
  case $1 in
    current) pip_install 3.13 "$folder" "${COMMON_LIBRARIES[@]}" "${CURRENT_LIBRARIES[@]}" ;;
    previous)
      pip_install 3.10 "$folder" "${COMMON_LIBRARIES[@]}" "${PREVIOUS_LIBRARIES[@]}"
      # Celery 4's metadata is refused by pip 24.1 and later.
      pip_install 3.10 "$folder/old-pip" 'pip==24.0'
      PYTHONPATH=$folder/old-pip/site-packages pip_install 3.10 "$folder" 'celery==4.*' 'importlib-metadata<5' 2>/dev/null
      ;;
    tensors)
      conda_install "$folder" python=3.12 pip 'pytorch-cpu=2'
      "$folder/bin/python" -m pip install --quiet --root-user-action ignore --no-compile jax tensorflow-cpu >&2
      ;;
    old-tensors) conda_install "$folder" python=3.10 'pytorch-cpu=1' 'numpy<2' ;;
    async3.*) pip_install "${1#async}" "$folder" 'sqlalchemy==2.*' greenlet asyncpg ;;
    orders3.*) pip_install "${1#orders}" "$folder" --compile "${ORDERS_LIBRARIES[@]}" ;;
    rq) conda_install "$folder" python=3.12 pip redis-server && "$folder/bin/python" -m pip install --quiet --root-user-action ignore rq >&2 ;;
    eventlet3.*) pip_install "${1#eventlet}" "$folder" --compile eventlet 'gunicorn<26' ;;
    datadog) pip_install 3.12 "$folder" --compile ddtrace ;;
    pex) pip_install 3.12 "$folder" --compile pex ;;
    wagtail) pip_install 3.12 "$folder" --compile "${WAGTAIL_LIBRARIES[@]}" ;;
    prefect) pip_install 3.12 "$folder" --compile "${PREFECT_LIBRARIES[@]}" ;;
    postgres) conda_install "$folder" postgresql ;;
    *) fail "no set of libraries is named $1" ;;
  esac
  touch "$folder/complete"
}

install_libraries() { # SET...
  local name
  mkdir -p "$LAB/lock" # pip needs no root, so this also serves a machine with no lab
  for name; do exclusively "libraries-$name" install_set "$name"; done
}
