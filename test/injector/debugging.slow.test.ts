import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { Session } from "../../src/debugger/session.js";
import { parseRequest } from "../../src/probes/requests/sending.js";
import { SnapshotProbe } from "../../src/probes/snapshot.js";
import type { Instance } from "../../src/runtime/instance.js";
import { localClient } from "../../src/runtime/local/client.js";
import { TargetWorkers } from "../../src/workers/target-workers.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, lineOf, startLocal } from "../support/service.js";
import { bootGuest } from "./guest.js";
import { labLack, labPython } from "./lab.js";

const { folder } = APPS.stdlib;
const file = join(folder, "routes.py");
const line = lineOf(file, "# mark: sync-return");
const { signal } = new AbortController();
const WAIT_S = 300;

interface Running {
  instance: Instance;
  /** The body of the answer. */
  get(path: string): Promise<unknown>;
  stop(): Promise<void>;
}

async function onThisMachine(kind: string): Promise<Running> {
  const service = await startLocal({ app: APPS.stdlib, python: await labPython(kind) });
  const [instance] = await localClient.resolve({ pid: service.pid }, signal);
  if (!instance) throw new Error("The service has gone.");
  return { instance, get: async (path) => JSON.parse((await service.get(path)).body), stop: service.stop };
}

async function inGuest(): Promise<Running> {
  const guest = await bootGuest([folder]);
  const start = `cd ${folder}; python3 -B routes.py 127.0.0.1 8000 >/tmp/log 2>&1 </dev/null & echo $!`;
  const rootPid = Number(await guest.run(["sh", "-c", start]));
  const get = async (path: string) => JSON.parse(await guest.run(["wget", "-qO-", `http://127.0.0.1:8000${path}`]));
  await vi
    .waitFor(() => get("/health"), { timeout: WAIT_S * 1000, interval: 1000 })
    .catch(async (cause) => {
      const log = await guest.run(["cat", "/tmp/log"]).finally(guest.shutDown);
      throw new Error(`The service did not come up:\n${log}`, { cause });
    });
  const instance: Instance = {
    id: "guest",
    name: "guest",
    state: "running",
    status: "running",
    notes: [],
    config: { image: "", command: ["python3"], env: {}, mounts: [], ports: [], probes: [], rootPid },
    async *logs() {
      for (const text of (await guest.run(["cat", "/tmp/log"])).split("\n")) yield { text };
    },
    exec: async (command) => guest.exec(command),
  };
  return { instance, get, stop: guest.shutDown };
}

const PLATFORMS = {
  arm64: inGuest,
  musl: () => onThisMachine("musl"),
  "glibc 2.17": () => onThisMachine("glibc-2.17"),
  "glibc 2.28": () => onThisMachine("glibc-2.28"),
};

for (const [name, start] of Object.entries(PLATFORMS)) {
  describeUnless(labLack, `a service on ${name}`, () => {
    let service: Running;
    const options = {
      target: { find: async () => [service.instance] },
      checkout: { root: folder, explicit: [] },
    };
    const atTheLine = { line, locals: expect.arrayContaining([{ name: "result", value: "42", type: "int" }]) };

    beforeAll(async () => {
      service = await start();
    });
    afterAll(() => service?.stop());

    it("gives a snapshot", async () => {
      const probe = new SnapshotProbe({
        ...options,
        at: [{ file, line }],
        expressions: [],
        hits: 1,
        seconds: WAIT_S,
        request: parseRequest("/sync/21"),
        requests: null,
        masked: true,
        masking: () => (value) => value,
        keep: () => "",
        note() {},
        progress() {},
      });
      await probe.start(signal);
      expect((await probe.finish(signal)).snapshots).toMatchObject([atTheLine]);
    });

    it("stops at a breakpoint, and then answers the request", async () => {
      const session = await Session.attach(
        new TargetWorkers({ ...options, needs: "start_debugger" }),
        { ...options, target: name },
        signal,
      );
      try {
        await session.breakpoints.add({ file, line }, undefined);
        const answer = service.get("/sync/21");
        expect(await session.waitForStop(WAIT_S, signal)).toMatchObject(atTheLine);
        await session.continue(undefined);
        expect(await answer).toEqual({ label: "sync-21", result: 42 });
      } finally {
        await session.close();
      }
    });
  });
}
