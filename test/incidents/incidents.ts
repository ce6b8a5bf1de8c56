import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, vi } from "vitest";
import { type Answer, Mcp } from "../support/mcp.js";
import { type App, type ContainerOptions, fixture, markIn, type Service, startContainer } from "../support/service.js";

export const FOLDER = fixture("incidents");
export const PLANTED = "Zq9hunter22xx";
export const placeOf = (mark: string, name = "troubles.py") => markIn(join(FOLDER, name), mark);

const served = (words: string, workers = 1): App => ({
  folder: FOLDER,
  command: ["python", "-m", ...words.split(" ")],
  workers,
});
export const flask = (flags = "--threads 8", workers = 1) =>
  served(`gunicorn on_flask:app --bind {host}:{port} --timeout 600 --workers ${workers} ${flags}`.trim(), workers);
export const FASTAPI = served("uvicorn on_fastapi:app --host {host} --port {port} --no-access-log");

export const LIMITS = ["--memory=400m", "--cpus=1", "--pids-limit=128"];
/** With no capability, no shell and no writable folder but the one that gunicorn needs. */
export const hardened = (options: ContainerOptions): ContainerOptions => ({
  env: { PLANTED },
  readOnly: true,
  dockerfile: ["RUN rm /bin/sh"],
  ...options,
  runFlags: [...LIMITS, "--security-opt=no-new-privileges", "--tmpfs=/tmp:noexec", ...(options.runFlags ?? [])],
});

/** A service with an MCP client on it. Each reply is checked for its size and for the planted secret. */
export class Scene implements AsyncDisposable {
  private constructor(
    readonly service: Service,
    readonly mcp: Mcp,
  ) {}

  static async of(service: Service): Promise<Scene> {
    return new Scene(service, await Mcp.on(service));
  }

  static async inContainer(options: ContainerOptions): Promise<Scene> {
    return Scene.of(await startContainer(hardened(options)));
  }

  async ask(tool: string, input: Answer = {}): Promise<Answer> {
    const reply = await this.mcp.call(tool, { container: this.service.target, ...input });
    const text = JSON.stringify(reply);
    expect(text).not.toContain(PLANTED.slice(0, 6));
    if (!input.all && !input.locals && !input.native) expect(text.length).toBeLessThan(4096);
    return reply;
  }

  /** Sends requests that will never be answered. */
  hang(...paths: string[]): void {
    for (const path of paths) this.service.get(path).catch(() => {});
  }

  /** The stacks, once the first thread or task is in that state. */
  once(kind: "threads" | "tasks", state: string, input: Answer = {}): Promise<Answer> {
    return vi.waitFor(
      async () => {
        const reply = await this.ask("stacks", input);
        expect(reply.workers[0][kind][0], reply.summary).toMatchObject({ state });
        expect(reply.healthy).toBe(false);
        return reply;
      },
      { timeout: 40_000 },
    );
  }

  /** Asks while requests keep coming. */
  async under(paths: string[], tool: string, input: Answer = {}): Promise<Answer> {
    let isOn = true;
    const clients = paths.map(async (path) => {
      for (; isOn; await delay(20)) expect((await this.service.get(path)).status).toBe(200);
    });
    try {
      return await this.ask(tool, input);
    } finally {
      isOn = false;
      await Promise.all(clients);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.mcp.close();
    await this.service.stop();
  }
}

export const ownFrame = ({ frames }: Answer): Answer => frames.find((frame: Answer) => frame.source);

export async function expectHealthy(scene: Scene): Promise<void> {
  for (const [tool, input] of Object.entries({ stacks: {}, profile: { duration_s: 2 }, heap: { duration_s: 1 } })) {
    const reply = await scene.under(["/health"], tool, input);
    expect(reply, JSON.stringify(reply)).toMatchObject({ healthy: true, summary: expect.stringMatching(/^Healthy/) });
  }
}

export async function expectLeaks(scene: Scene, duration_s = 3): Promise<void> {
  const paths = ["dict", "class", "cache", "default", "closure"].map((kind) => `/leak/${kind}`);
  const { healthy, summary, growth, workers } = await scene.under([...paths, "/health"], "heap", { duration_s });
  const unbounded = growth.filter(({ limit }: Answer) => limit === undefined);
  expect(Object.fromEntries(unbounded.map(({ held_by, type }: Answer) => [held_by, type]))).toEqual({
    "troubles.Cart.made": "list",
    "troubles.seen": "dict",
    "troubles.price": "lru_cache",
    "troubles.count.<closure hits>": "set",
    "troubles.audit(trail=)": "list",
  });
  expect([healthy, growth[0].held_by, growth.at(-1)]).toMatchObject([
    false,
    "troubles.Cart.made",
    { limit: 1_000_000 },
  ]);
  expect(Math.floor(growth[0].bytes / growth[0].added / 1000)).toBe(1);
  expect(summary).toContain("troubles.Cart.made grew");
  expect(workers[0].rss_bytes).toBeGreaterThan(20 * 2 ** 20);
}

export async function expectHotLoop(scene: Scene): Promise<void> {
  scene.hang("/spin");
  const [first] = (await scene.once("threads", "busy", { locals: true })).workers[0].threads;
  expect([first.requests, ownFrame(first).name]).toEqual([["GET /spin"], "spin"]);
  expect(ownFrame(first).locals.map(({ name }: Answer) => name)).toEqual(["password", "copy", "total"]);
  const { healthy, functions, lines } = await scene.ask("profile", { duration_s: 2 });
  expect([healthy, functions[0], lines[0]]).toMatchObject([
    false,
    { function: "spin", ...placeOf("spin") },
    placeOf("spin"),
  ]);
  expect(functions[0].self_percent).toBeGreaterThan(80);
}

export async function expectDeadlock(scene: Scene): Promise<void> {
  scene.hang("/reserve", "/refund");
  const { summary, workers } = await scene.once("threads", "deadlocked");
  const [refund, reserve] = workers[0].threads
    .slice(0, 2)
    .sort((a: Answer, b: Answer) => a.requests[0].localeCompare(b.requests[0]));
  expect([ownFrame(refund), ownFrame(reserve)]).toMatchObject([placeOf("refund"), placeOf("reserve")]);
  expect([refund.waits_for, reserve.waits_for]).toEqual([
    `the lock stock, held by thread ${reserve.names[0]}`,
    `the lock ledger, held by thread ${refund.names[0]}`,
  ]);
  expect(summary).toMatch(/^Deadlock: .*; /);
}

/** A catastrophic regex holds the GIL, so the service cannot answer afterwards. */
export async function expectRegex(scene: Scene, hasNative = true): Promise<void> {
  scene.hang("/check");
  const { summary, workers } = await scene.once("threads", "holds_gil");
  expect(ownFrame(workers[0].threads[0])).toMatchObject({ name: "lint", ...placeOf("regex") });
  expect(summary).toContain("holds the GIL in lint");
  expect(workers[0].threads.filter(({ state }: Answer) => state === "busy")).toEqual([]);
  const { notes, workers: detailed } = await scene.ask("stacks", { locals: true, native: true });
  const [first] = detailed[0].threads;
  if (hasNative || first.frames[0].native) expect(first.frames[0].native).toBe(true);
  else expect(notes.join(" ")).toMatch(/native frames .* are missing/);
  expect(ownFrame(first).locals).toMatchObject([
    { name: "text", value: expect.stringContaining("aaa!") },
    { name: "password", redacted: true },
    { name: "copy", redacted: true },
  ]);
}

/** For `FASTAPI`, which has 100 idle tasks. */
export async function expectLeakedSemaphore(scene: Scene): Promise<void> {
  for (const _ of [1, 2]) await scene.service.get("/quote?cents=-1");
  scene.hang("/quote?cents=5");
  const { summary, workers } = await scene.once("tasks", "blocked");
  const [first, ...others] = workers[0].tasks;
  expect([first.requests, ownFrame(first)]).toMatchObject([["GET /quote"], placeOf("semaphore", "on_fastapi.py")]);
  expect(summary).toContain("for the semaphore slots, whose holder was not found");
  expect(new Set(others.map(({ state }: Answer) => state))).toEqual(new Set(["idle"]));
  expect(others.reduce((sum: number, { count }: Answer) => sum + count, 0)).toBeGreaterThanOrEqual(100);
}

export async function expectLeakedTasks(scene: Scene): Promise<void> {
  const { growth } = await scene.under(["/leak/tasks"], "heap", { duration_s: 2 });
  expect(growth[0]).toMatchObject({ held_by: "tasks that run on_fastapi.forgotten", type: "Task" });
}
