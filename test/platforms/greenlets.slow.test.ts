import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { copyOfFolder } from "../support/folders.js";
import { libraries } from "../support/libraries.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless, type Lack } from "../support/requirements.js";
import { fixture, markIn, type Service, startContainer, startLocal } from "../support/service.js";

const folder = fixture("greenlet-routes");
const file = join(folder, "routes.py");
const at = (mark: string) => markIn(file, mark);
const location = (mark: string) => [`${file}:${at(mark).line}`];
const appOf = (command: string) => ({ folder, command: command.split(" "), workers: 1 });
const GUNICORN = "gunicorn routes:app --bind {host}:{port} --timeout 5 -k";

interface Server {
  name: string;
  lack: Lack;
  start(): Promise<Service>;
}

function gevent(version: string, image: "servers" | "old-servers"): Server {
  const start = () => startContainer({ app: appOf(`${GUNICORN} gevent`), image });
  return { name: `gevent on Python ${version}`, lack: dockerLack, start };
}

function eventlet(server: string, version: string, command: string): Server {
  const { lack, install, python, env } = libraries(`eventlet${version}`, version);
  const start = () => install().then(() => startLocal({ app: appOf(command), python, env }));
  return { name: `eventlet with ${server} on Python ${version}`, lack, start };
}

for (const { name, lack, start } of [
  gevent("3.12", "servers"),
  gevent("3.11", "old-servers"),
  eventlet("gunicorn", "3.12", `python -m ${GUNICORN} eventlet`),
  eventlet("gunicorn", "3.9", `python -m ${GUNICORN} eventlet`),
  eventlet("its own server", "3.11", "python serve_eventlet.py {host} {port}"),
  eventlet("its own server", "3.14", "python serve_eventlet.py {host} {port}"),
]) {
  describeUnless(lack, name, () => {
    let service: Service;
    let workers: string[];
    beforeAll(async () => {
      service = await start();
      workers = await service.ready();
    });
    afterAll(() => service?.stop());

    async function call(tool: string, input: object = {}) {
      await using mcp = await Mcp.on(service);
      return await mcp.call(tool, { container: service.target, ...input });
    }

    it("a step goes over a line that waits, while other greenlets run", async () => {
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", at("wait"));
      const pending = service.get("/wait");
      await mcp.stop();
      await mcp.call("step_over");
      expect(await mcp.call("wait_for_stop", { timeout_s: 15 })).toMatchObject({ stop: at("waited") });
      await mcp.call("continue");
      expect((await pending).body).toBe("waited");
    });

    it("a stop evaluates, and outlasts the server's time-out", async () => {
      await using mcp = await Mcp.attached(service, { max_pause_s: 8 });
      await mcp.call("set_breakpoint", at("double"));
      const pending = service.get("/double");
      await mcp.stop();
      expect(JSON.stringify(await mcp.call("evaluate", { expression: "number + 1000" }))).toContain('"1021"');
      expect((await pending).body).toBe("42");
      expect(await service.ready()).toEqual(workers);
    });

    it("a breakpoint hits in a loop that is older than the attach", async () => {
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", at("loop"));
      expect(await mcp.call("wait_for_stop", { timeout_s: 15 })).toMatchObject({ stop: at("loop") });
    });

    it("a snapshot is taken in that loop", async () => {
      const { snapshots } = await call("snapshot", { at: location("loop"), timeout_s: 15 });
      expect(localsOf(snapshots[0]).turn).toMatch(/^\d+$/);
    });

    it("a snapshot is taken where a request fails", async () => {
      const { snapshots } = await call("snapshot", { exception: "TypeError", request: "GET /fail" });
      expect(snapshots).toMatchObject([at("double")]);
    });

    it("a snapshot is taken on a real thread that the request starts", async () => {
      const { snapshots } = await call("snapshot", { at: location("triple"), request: "GET /pool" });
      expect(localsOf(snapshots[0])).toEqual({ number: "5" });
    });

    it("a recording has the request's calls, and none of the loop that runs meanwhile", async () => {
      const recorded = JSON.stringify(await call("record", { request: "GET /wait" }));
      expect(recorded).toContain("'waited'");
      expect(recorded).not.toContain("consume");
    });

    it("exec can wait and ask for its thread, and leaves no event loop or thread behind", async () => {
      const before = (await service.get("/leftovers")).body;
      const code = "import threading, routes; threading.current_thread(); routes.double(4)";
      expect(JSON.stringify((await call("exec", { code })).results)).toContain('"8"');
      expect((await service.get("/leftovers")).body).toBe(before);
    });

    it("a patch is live until it is reverted", async () => {
      const source = copyOfFolder(folder);
      await writeFile(join(source, "routes.py"), (await readFile(file, "utf8")).replace("number * 2", "number * 4"));
      await using mcp = await Mcp.on(service);
      await mcp.call("patch", { container: service.target, source });
      expect((await service.get("/double")).body).toBe("84");
      await mcp.call("patch", { container: service.target, source, revert: true });
      expect((await service.get("/double")).body).toBe("42");
    });

    it("stacks show the greenlets that wait, and do not blame the server's own", async () => {
      const stacks = await call("stacks");
      expect(JSON.stringify(stacks)).toContain('"consume"');
      expect(stacks.summary).not.toContain("<module>");
    });

    it("stacks name the lock of a deadlock between greenlets", async () => {
      await service.get("/deadlock");
      expect((await call("stacks")).summary).toMatch(/^Deadlock: .*the lock second, held by a greenlet/);
    });
  });
}

const patching = libraries("eventlet3.12", "3.12");
describeUnless(patching.lack, "a launched program that calls eventlet's monkey_patch", () => {
  it("stops at a breakpoint in a greenlet", async () => {
    await patching.install();
    await using mcp = await Mcp.start(["--source", folder]);
    const env = { ...patching.env, PYTHONDONTWRITEBYTECODE: "1" };
    const program = { script: "serve_eventlet.py", args: ["127.0.0.1", "0"], cwd: folder, env };
    const { stop } = await mcp.call("launch", {
      ...program,
      python_bin: patching.python,
      breakpoints: location("loop"),
    });
    expect(stop).toMatchObject(at("loop"));
    expect(JSON.stringify(await mcp.call("evaluate", { expression: "turn + 1000" }))).toContain('"1000"');
  });
});
