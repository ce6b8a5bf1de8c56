import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type App, type ContainerOptions, seccomp, startContainer } from "../support/service.js";
import { expectDebuggable, pidOf, workersFound } from "./debugging.js";

const below = (prefix: string[], app: App = APPS.gunicornSync): App => ({
  ...app,
  command: [...prefix, ...app.command],
});
const script = (path: string, text: string) => `RUN printf '#!/bin/sh\\n%s\\n' '${text}' >${path} && chmod +x ${path}`;

const ODD = "/opt/odd/bin/python3.12";
const HIDE_PYTHON = `RUN mkdir -p /opt/odd/bin && mv /usr/local/bin/python3.12 ${ODD} && ln -s /usr/local/lib /opt/odd/lib`;
const GUNICORN = `${ODD} -m gunicorn routes:app --bind 0.0.0.0:8000 --workers 2`;
const scripted = (text: string): ContainerOptions => ({
  app: { ...APPS.gunicornSync, command: ["/start"] },
  dockerfile: [HIDE_PYTHON, script("/start", text)],
});
const DROP = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"];

describeUnless(dockerLack, "hardened containers", () => {
  it.each<[string, ContainerOptions]>([
    ["tini and a shell above it", { app: below(["tini", "--", "sh", "-c", '"$@"; exit', "sh"]), image: "servers" }],
    ["a uid drop above it", { app: below(DROP), user: "0", caps: "default" }],
    [
      "tini, a uid drop, no-new-privileges and no capability but SETUID and SETGID",
      {
        app: below(["tini", "--", ...DROP]),
        image: "servers",
        user: "0",
        caps: ["SETUID", "SETGID"],
        runFlags: ["--security-opt=no-new-privileges"],
      },
    ],
    ["a script that alone knows where it is", scripted(`${GUNICORN}; exit`)],
    ["a process title that hides where it is", { ...scripted(`exec ${GUNICORN}`), image: "servers" }],
  ])("Python is debugged, with no helper, with %s", async (_, options) => {
    await using service = await startContainer(options);
    await using mcp = await Mcp.on(service);
    await expectDebuggable(mcp, service, { allow_helper: false });
  });

  it("an interpreter that nothing points to is asked for, and used", async () => {
    await using service = await startContainer({ ...scripted(`${GUNICORN}; exit`), image: "servers" });
    await using mcp = await Mcp.on(service);
    const { error } = await mcp.attempt("attach", { container: service.target });
    expect(error).toMatchObject({ code: "NO_PYTHON", hint: expect.stringContaining("--python-bin") });
    expect(Object.keys(error.details.tried)).not.toContain("/proc/1/exe");
    await expectDebuggable(mcp, service, { python_bin: ODD });
  });

  it("in a shared PID namespace, each container's own workers are found and debugged", async () => {
    await using owner = await startContainer({ app: APPS.gunicornSync });
    await using guest = await startContainer({ app: APPS.gunicornSync, runFlags: [`--pid=container:${owner.name}`] });
    for (const service of [owner, guest]) {
      await using mcp = await Mcp.on(service);
      const found = (await workersFound(mcp, service)).map(({ pid }) => pid);
      expect(new Set(found)).toEqual(new Set((await service.ready()).map(pidOf)));
      await expectDebuggable(mcp, service, { allow_helper: false });
    }
  });

  it.each<[string, ContainerOptions, string, RegExp]>([
    ["seccomp denies ptrace", { app: APPS.stdlib, runFlags: [seccomp("ptrace-errno")] }, "seccomp", /Allow ptrace/],
    ["seccomp kills for ptrace", { app: APPS.stdlib, runFlags: [seccomp("ptrace-kill")] }, "seccomp", /Allow ptrace/],
    [
      "gunicorn --user leaves its workers not dumpable",
      { app: APPS.gunicornSync, args: ["--user", "1000", "--group", "1000"], user: "0", caps: "default" },
      "not_dumpable",
      /start the container as that user/,
    ],
  ])("where %s, the refusal says so, and a helper gets in", async (_, options, blocker, fix) => {
    await using service = await startContainer(options);
    await using mcp = await Mcp.on(service);
    const { error } = await mcp.attempt("attach", { container: service.target, allow_helper: false });
    expect(error).toMatchObject({ code: "PTRACE_DENIED", details: { ways: [{ blocker }, { blocker: "consent" }] } });
    expect(error.hint).toMatch(fix);
    expect(error.hint).toContain("--allow-helper");
    await expectDebuggable(mcp, service);
  });

  it("another tracer is named, no helper is tried, and the process can be entered once it has gone", async () => {
    await using service = await startContainer({ app: APPS.stdlib });
    await using mcp = await Mcp.on(service);
    const seize =
      "import ctypes, os; assert not ctypes.CDLL(None).ptrace(0x4206, 1, 0, 0); print(os.getpid()); input()";
    const tracer = spawn("docker", ["exec", "-i", service.name, "python", "-c", seize]);
    const pid = Number((await once(tracer.stdout, "data"))[0]);

    const { error } = await mcp.attempt("attach", { container: service.target });
    await Promise.all([once(tracer, "exit"), tracer.stdin.end("\n")]);

    expect(error).toMatchObject({ code: "PTRACE_DENIED", details: { ways: [{ blocker: "tracer" }] } });
    expect(error.message).toContain(`traced by process ${pid}.`);
    await expectDebuggable(mcp, service);
  });
});
