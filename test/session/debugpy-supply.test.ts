import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { Agent } from "../../src/agent/injected.js";
import { familyOf } from "../../src/debugger/debugpy-supply.js";
import { createPodbreak } from "../../src/index.js";
import type { Inspection } from "../../src/inspect/inspection.js";
import { about, start } from "../support/podbreak.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";
import { at, SITUATIONS } from "../support/situations.js";

const python = anyPython(WEB_MODULES);

describeUnless(python.lack, "two workers of one server", () => {
  afterEach(() => void vi.restoreAllMocks());

  /** Attaches, and gives the calls that brought debugpy. The first compile meets `fate` instead of its agent. */
  async function supplies(fate?: () => Promise<never>): Promise<{ calls: string[]; workers: number }> {
    await using service = await startLocal({ app: APPS.gunicornSync, python: python.path });
    const calls: string[] = [];
    const { call } = Agent.prototype;
    vi.spyOn(Agent.prototype, "call").mockImplementation(function (this: Agent, method, ...rest) {
      const isFirst = method.endsWith("_debugpy") && calls.push(method) === 1;
      return isFirst && fate ? fate() : call.call(this, method, ...rest);
    });
    const podbreak = createPodbreak({ source: service.source });
    const result = await podbreak.attach({ container: service.target }).finally(podbreak.close);
    return { calls, workers: result.ok ? result.workers.length : 0 };
  }

  it("compile debugpy once between them", async () => {
    expect(await supplies()).toEqual({ calls: ["compile_debugpy", "adopt_debugpy"], workers: 2 });
  });

  it("do not both fail when the one that compiles does", async () => {
    expect(await supplies(() => Promise.reject(new Error("gone")))).toEqual({
      calls: ["compile_debugpy", "compile_debugpy"],
      workers: 1,
    });
  });
});

describeUnless(python.lack, "a process that another podbreak holds", () => {
  afterEach(() => void vi.restoreAllMocks());

  it("is left without debugpy by an attach that it refuses", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: python.path });
    await using holder = await start(["snapshot", ...about(service), "--at", at("double")]);
    await holder.until(/Armed/, "stderr");
    const call = vi.spyOn(Agent.prototype, "call");
    const podbreak = createPodbreak({ source: service.source });
    onTestFinished(podbreak.close);
    const attach = () => podbreak.attach({ container: service.target });
    expect([await attach(), await attach()]).toMatchObject(Array(2).fill({ error: { code: "ALREADY_ATTACHED" } }));
    const hellos = call.mock.settledResults.filter((_, index) => call.mock.calls[index]?.[0] === "hello");
    expect(hellos.map(({ value }) => value.has_debugpy)).toEqual([false, false]);
  });
});

describe("bytecode", () => {
  const worker = { pid: 7, ppid: 1, uid: 1000, exe: "/usr/bin/python3.12" };
  const isShared = (first: object, second: object) => {
    const workers = [
      { ...worker, ...first },
      { ...worker, pid: 8, ...second },
    ];
    return familyOf({ inspection: { workers } as Inspection, pid: 7 }) !== undefined;
  };

  it("passes between siblings", () => {
    expect(isShared({}, {})).toBe(true);
  });

  it.each([{ uid: 0 }, { ppid: 2 }, { exe: "/opt/python3.12" }])("does not pass to a worker with %o", (difference) => {
    expect(isShared({}, difference)).toBe(false);
  });

  it("does not pass between workers that are closed to the relay", () => {
    expect(isShared({ exe: "" }, { exe: "" })).toBe(false);
  });
});
