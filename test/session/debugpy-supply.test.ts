import { afterEach, describe, expect, it, vi } from "vitest";
import { createPodbreak } from "../../src/index.js";
import { Agent } from "../../src/inject/agent.js";
import type { Inspection } from "../../src/inspect/inspection.js";
import { familyOf } from "../../src/session/debugpy-supply.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";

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
