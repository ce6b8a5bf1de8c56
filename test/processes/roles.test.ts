import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { SIGNALS } from "../../src/inspect/processes/process.js";
import { assignRoles } from "../../src/inspect/processes/roles.js";
import type { RawProcess } from "../../src/link/protocol.js";

const SAMPLES = join(import.meta.dirname, "samples");
const PYTHON = "/usr/local/bin/python3.12";
const SOCKET = 77;

type Row = Partial<RawProcess> & { pid: number; ppid: number; argv: string[] };

const raw = (row: Row): RawProcess => ({
  ...{ uid: 1000, started: row.pid, name: "", exe: PYTHON, cwd: "/srv", libpython: "" },
  ...{ env: {}, files: [], sockets: [], catches: [], ignores: [] },
  ...row,
});
const row = (pid: number, ppid: number, command: string, more: Partial<RawProcess> = {}) =>
  raw({ pid, ppid, argv: command.split(" "), ...more });
const other = (pid: number, ppid: number, command: string) =>
  row(pid, ppid, command, { exe: `/bin/${command.split(" ")[0]}` });
const rolesOf = (...table: RawProcess[]) => assignRoles(table, new Set([SOCKET])).map(({ role }) => role);

function sample(name: string) {
  const rows: (Row & { role: string })[] = JSON.parse(readFileSync(join(SAMPLES, `${name}.json`), "utf8"));
  return { table: rows.map(({ role, ...rest }) => raw(rest)), roles: rows.map(({ role }) => role) };
}

/** Only the live process tells these apart, and the samples hold no signals. test/platforms runs the real servers. */
const NEED_SIGNALS = /^(celery-beat|uwsgi-http(-setproctitle)?)$/;
const NAMES = readdirSync(SAMPLES)
  .flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? [])
  .filter((name) => !NEED_SIGNALS.test(name));

describe("recorded process trees", () => {
  it.each(NAMES)("%s has its true roles and server", (name) => {
    const { table, roles } = sample(name);
    const processes = assignRoles(table);
    expect(processes.map(({ role }) => role)).toEqual(roles);
    expect(processes.find(({ role }) => role === "worker")?.server).toBe(name.split("-")[0]);
  });

  it.each(NAMES)("%s has them below tini and a script, beside a health check", (name) => {
    const { table, roles } = sample(name);
    const below = table.map((process) => ({ ...process, ppid: process.ppid || 2 }));
    const check = row(99_999, 0, "python check.py");
    expect(rolesOf(other(1, 0, "tini -- start.sh"), other(2, 1, "sh start.sh"), ...below, check)).toEqual([
      ...["supervisor", "supervisor"],
      ...roles,
      "helper",
    ]);
  });

  it.each(NAMES)("%s has them when the processes are closed to the relay", (name) => {
    const { table, roles } = sample(name);
    expect(rolesOf(...table.map((process) => ({ ...process, exe: "", cwd: "" })))).toEqual(roles);
  });

  it("do not depend on the order of the table", () => {
    const shuffled = fc.constantFrom(...NAMES).chain((name) => {
      const { table, roles } = sample(name);
      const pairs = table.map((process, index) => ({ process, role: roles[index] }));
      return fc.shuffledSubarray(pairs, { minLength: pairs.length });
    });
    fc.assert(
      fc.property(shuffled, (pairs) => {
        expect(rolesOf(...pairs.map(({ process }) => process))).toEqual(pairs.map(({ role }) => role));
      }),
    );
  });
});

describe("forks with one command line", () => {
  const { INT, QUIT, USR2 } = SIGNALS;
  const uwsgi = (pid: number, ppid: number, signals: Partial<RawProcess>) =>
    row(pid, ppid, "uwsgi --ini app.ini", { exe: "/usr/bin/uwsgi", ...signals });
  const [master, worker, router] = [{ catches: [INT, QUIT] }, { catches: [INT, USR2] }, { ignores: [USR2] }];

  it("celery beat is no worker", () => {
    const celery = (pid: number, ppid: number, signals: Partial<RawProcess>) =>
      row(pid, ppid, "python -m celery worker -B", signals);
    expect(
      rolesOf(celery(1, 0, { catches: [INT] }), celery(2, 1, { catches: [INT] }), celery(3, 1, { ignores: [INT] })),
    ).toEqual(["supervisor", "helper", "worker"]);
  });

  it("uWSGI's router is no worker, with a master or without", () => {
    expect(rolesOf(uwsgi(1, 0, master), uwsgi(2, 1, worker), uwsgi(3, 1, router))).toEqual([
      "supervisor",
      "worker",
      "helper",
    ]);
    expect(rolesOf(uwsgi(1, 0, worker), uwsgi(2, 1, router))).toEqual(["worker", "helper"]);
  });

  it("uWSGI's workers are found below an emperor", () => {
    expect(rolesOf(uwsgi(1, 0, master), uwsgi(2, 1, master), uwsgi(3, 2, worker))).toEqual([
      "supervisor",
      "supervisor",
      "worker",
    ]);
  });
});

describe("other trees", () => {
  const listening = { sockets: [SOCKET] };
  const ADAPTER = "python /venv/lib/python3.12/site-packages/debugpy/adapter --for-server 4000 --port 5678";

  it("a script that hands its socket to a spawned child is that child's supervisor", () => {
    const child = row(2, 1, "python -c spawn_main() --multiprocessing-fork", listening);
    expect(rolesOf(row(1, 0, "python main.py", listening), child)).toEqual(["supervisor", "worker"]);
  });

  it("a script's pool is no worker", () => {
    const child = row(2, 1, "python -c spawn_main() --multiprocessing-fork");
    expect(rolesOf(row(1, 0, "python main.py", listening), child)).toEqual(["worker", "helper"]);
  });

  it("supervisord is looked through", () => {
    const table = [row(1, 0, "python /bin/supervisord"), other(2, 1, "nginx"), row(3, 1, "python -m uvicorn a:b")];
    expect(rolesOf(...table)).toEqual(["supervisor", "helper", "worker"]);
  });

  it("a gunicorn master whose workers fail to boot is not debugged in their place", () => {
    expect(rolesOf(row(1, 0, "python -m gunicorn a:b"))).toEqual(["supervisor"]);
  });

  it("a server started with debugpy is found, and debugpy's adapter is no worker", () => {
    const command = "python -X frozen_modules=off -m debugpy --listen 0.0.0.0:5678 -m gunicorn a:b";
    expect(rolesOf(row(1, 0, command), row(2, 1, ADAPTER, listening), row(3, 1, command))).toEqual([
      "supervisor",
      "helper",
      "worker",
    ]);
  });

  it("a process that waits for a debugger is the worker, whatever server it will start", () => {
    const waiting = row(1, 0, "python -m debugpy --listen 5678 --wait-for-client -m gunicorn a:b");
    expect(rolesOf(waiting, row(2, 1, ADAPTER, listening))).toEqual(["worker", "helper"]);
  });
});
