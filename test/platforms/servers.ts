import { APPS, type App, type ContainerOptions, fixture } from "../support/service.js";

const app = (folder: string, workers: number, command: string): App => ({
  folder: fixture(folder),
  command: command.split(" "),
  workers,
});
const wsgi = (workers: number, command: string) => app("flask-routes", workers, command);
const asgi = (workers: number, command: string) => app("fastapi-routes", workers, command);

/** Removes setproctitle from the `servers` image. */
export const UNTITLED = ["RUN rm -r /usr/local/lib/python3.12/site-packages/setproctitle*"];

/** Longer than any of the time-outs below, and than uvicorn's fixed 5 s. */
export const LONG_PAUSE_S = 8;

/** With --preload, since the time-out also covers a worker's imports. */
const GEVENT = "gunicorn routes:app --bind {host}:{port} --workers 2 --worker-class gevent --timeout 5 --preload";
const UWSGI_APP = "--module routes:app --processes 2 --harakiri 3";
const UWSGI = `uwsgi ${UWSGI_APP}`;
const VASSAL = "[uwsgi] chdir=/app module=routes:app master=true processes=2 harakiri=3 http-socket=:8000";
const GRANIAN = "granian routes:app --host {host} --port {port} --workers 2 --interface";

export const OLD_UWSGI = wsgi(2, `uwsgi --plugin python3 ${UWSGI_APP} --master --http-socket :{port}`);
export const UWSGI_ROUTER = wsgi(2, `${UWSGI} --master --http :{port} --stats :9191 --mule --spooler /tmp`);
export const UVICORN_RELOAD = asgi(1, "uvicorn routes:app --host {host} --port {port} --reload");

export interface Server extends ContainerOptions {
  /** What podbreak must call it. */
  server: string | null;
}

const current = (server: string | null, app: App, more: Partial<Server> = {}): Server => ({
  server,
  app,
  image: "servers",
  ...more,
});
const old = (server: string, app: App, more: Partial<Server> = {}) =>
  current(server, app, { image: "old-servers", ...more });

/** Only gunicorn and granian use setproctitle, so only they are also tried without it. uWSGI sets its own titles. */
export const SERVERS: Record<string, Server> = {
  "uvicorn --workers": current("uvicorn", APPS.uvicornWorkers),
  "uvicorn --reload": current("uvicorn", UVICORN_RELOAD),
  "uvicorn.run(reload=True)": current(null, {
    ...UVICORN_RELOAD,
    command: ["python", "-c", "import uvicorn; uvicorn.run('routes:app', host='{host}', port={port}, reload=True)"],
  }),
  "gunicorn with gevent": current("gunicorn", wsgi(2, GEVENT)),
  "gunicorn with gevent, untitled": current("gunicorn", wsgi(2, GEVENT), {
    dockerfile: UNTITLED,
  }),
  "gunicorn with gevent on Python 3.11": old("gunicorn", wsgi(2, GEVENT)),
  "Django's runserver": current("django", app("django-routes", 1, "python manage.py runserver {host}:{port}")),
  "flask run --debug": current("flask", wsgi(1, "flask --app routes run --debug --host {host} --port {port}")),
  "uWSGI with a router, a mule and a spooler": current("uwsgi", UWSGI_ROUTER),
  "uWSGI with titles and threads": current(
    "uwsgi",
    wsgi(2, `${UWSGI} --master --http :{port} --auto-procname --threads 2 --lazy-apps`),
  ),
  "uWSGI with no master": current("uwsgi", wsgi(2, `${UWSGI} --http :{port}`)),
  "uWSGI below an emperor": current("uwsgi", wsgi(2, "uwsgi --emperor /vassals"), {
    dockerfile: [`RUN mkdir /vassals && printf '%s\\n' ${VASSAL} >/vassals/app.ini`],
  }),
  "uWSGI 2.0.21 on Python 3.11": old("uwsgi", OLD_UWSGI, { args: ["--enable-threads"] }),
  hypercorn: current("hypercorn", asgi(2, "hypercorn routes:app --bind {host}:{port} --workers 2")),
  "granian with ASGI": current("granian", asgi(2, `${GRANIAN} asgi`)),
  "granian with WSGI, untitled": current("granian", wsgi(2, `${GRANIAN} wsgi`), { dockerfile: UNTITLED }),
};
