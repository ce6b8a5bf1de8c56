import { setTimeout as delay } from "node:timers/promises";
import { it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerOptions, startContainer, workerOf } from "../support/service.js";
import { mark } from "../support/situations.js";

const TIMEOUT = ["--timeout", "5"];
const PAUSE_MS = 15_000;

const SERVERS: [string, "sync" | "async", ContainerOptions][] = [
  ["gunicorn --timeout 5 with uvicorn workers", "async", { app: APPS.gunicornUvicorn, args: TIMEOUT }],
  [
    "gunicorn --timeout 5 --user with sync workers",
    "sync",
    {
      app: APPS.gunicornSync,
      user: "0:0",
      caps: ["SETUID", "SETGID", "CHOWN", "KILL"],
      args: [...TIMEOUT, "--user", "1000", "--group", "1000"],
    },
  ],
  ["uvicorn --workers 2", "async", { app: APPS.uvicornWorkers }],
];

describeUnless(dockerLack, "a worker under a supervisor", () => {
  it.concurrent.for(SERVERS)("is not killed in a pause of 15 s by %s", async ([, handler, options], { expect }) => {
    await using service = await startContainer(options);
    const before = await service.ready();
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark(handler, options.app));
    const reply = service.get(`/${handler}/4`);
    const { stop, notes } = await mcp.call("wait_for_stop");
    expect(notes.join()).toContain("serves no other request");

    await delay(PAUSE_MS); // the pause is what is being tested
    await mcp.call("continue");
    expect([(await reply).status, workerOf(await reply).split("/")[1]]).toEqual([200, String(stop.pid)]);
    expect(await service.ready()).toEqual(before);
  });

  it.concurrent("survives an evaluation that holds the GIL for longer than gunicorn's time-out", async ({ expect }) => {
    await using service = await startContainer({ app: APPS.gunicornSync, args: TIMEOUT });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("sync", APPS.gunicornSync));
    const reply = service.get("/sync/4");
    await mcp.stop();
    const held = await mcp.call("evaluate", {
      expression: "__import__('ctypes').PyDLL(None).sleep(12)",
      timeout_s: 30,
    });
    await mcp.call("continue");
    expect([held.result, (await reply).status]).toEqual(["0", 200]);
  });

  it.concurrent("is still killed for hanging by itself, since only a pause is excused", async ({ expect }) => {
    await using service = await startContainer({ app: APPS.gunicornSync, args: TIMEOUT });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("sleep", APPS.gunicornSync));
    const reply = service.get("/sleep/80").catch(() => {});
    await mcp.stop();
    await mcp.call("continue");
    await reply;
    expect(await service.logs()).toContain("WORKER TIMEOUT");
  });

  it.concurrent("never has the thread paused that answers uvicorn's pings", async ({ expect }) => {
    await using service = await startContainer({ app: APPS.uvicornWorkers });
    await using mcp = await Mcp.attached(service);
    const pong = (await mcp.call("threads")).threads.find(({ name }: Answer) => name.includes("always_pong"));
    expect((await mcp.attempt("pause", { thread_id: pong.id })).error.message).toContain("uvicorn kills the worker");
  });
});
