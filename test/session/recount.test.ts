import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { Breakpoints } from "../../src/debugger/breakpoints.js";
import { Output } from "../../src/debugger/output.js";
import { unlessAborted } from "../../src/waiting.js";
import type { Debuggee } from "../../src/workers/debuggee.js";

it("lists the breakpoints though a worker never reports its hits, even if memory is collected meanwhile", async () => {
  const backend = Object.assign(new EventEmitter(), {
    isOpen: true,
    call: async (method: string, _: object, signal: AbortSignal) =>
      method === "breakpoint_reports" ? unlessAborted(new Promise(() => {}), signal) : [],
  });
  const ignore = () => {};
  const breakpoints = new Breakpoints(ignore, new Output(ignore), ignore);
  // With no breakpoint set, only the backend of a worker is used.
  await breakpoints.join({ backend } as unknown as Debuggee);
  const listed = breakpoints.recount(new AbortController().signal);
  await nextTurn();
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  expect(await listed).toEqual([]);
});
