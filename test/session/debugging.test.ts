import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from "vitest";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import type { Service } from "../support/service.js";
import { answerTo, IN_A_CONTAINER, mark, onThisMachine } from "../support/situations.js";

for (const host of [...everyPython().map(onThisMachine), IN_A_CONTAINER]) {
  describeUnless(host.lack, `a session in ${host.name}`, () => {
    let service: Service;
    let mcp: Mcp;
    let untouched: unknown;

    beforeAll(async () => {
      service = await host.start();
      untouched = await answerTo(service, "/state");
      mcp = await Mcp.on(service);
    });
    afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
    beforeEach(async () => void (await mcp.call("attach", { container: service.target })));
    afterEach(async () => {
      await mcp.call("session_stop");
      expect(await answerTo(service, "/state")).toEqual(untouched);
      expect(await service.logs()).toBe("");
    });

    async function stopAt(name: string, path: string) {
      await mcp.call("set_breakpoint", mark(name));
      const answer = answerTo(service, path);
      return { stop: await mcp.stop(), answer };
    }
    const lineAfter = async (step: string) => (await mcp.call(step)).stop?.line;
    const evaluate = async (expression: string, more = {}) =>
      (await mcp.call("evaluate", { expression, ...more })).result;

    it("shows source, stack and locals at a stop, and evaluates in any frame on the stopped thread", async () => {
      const { stop, answer } = await stopAt("double-return", "/plain/21");
      expect(stop).toMatchObject({
        ...mark("double-return"),
        function: "double",
        reason: "breakpoint",
      });
      expect(stop.source).toMatch(/^> +\d+ \| +return doubled/m);
      expect(stop.frames.map(({ name }: Answer) => name)).toEqual(["double", "plain", "do_GET"]);
      expect(localsOf(stop)).toEqual({ number: "21", doubled: "42" });

      const frame_id = stop.frames[1].id;
      expect(localsOf({ locals: (await mcp.call("variables", { frame_id })).variables }).label).toBe("'plain-21'");
      expect(await evaluate("[label * n for n in (1,)], context.number", { frame_id })).toBe("(['plain-21'], 21)");
      await evaluate("doubled = 7");
      await evaluate("label = 'changed'", { frame_id });
      await mcp.call("continue");
      expect(await answer).toEqual(["changed", 7]);
    });

    it("steps over, into and out of calls", async () => {
      const { answer } = await stopAt("plain-first", "/plain/1");
      expect(await lineAfter("step_over")).toBe(mark("plain").line);
      expect(await lineAfter("step_in")).toBe(mark("double").line);
      expect(await lineAfter("step_out")).toBe(mark("plain").line);
      expect(await lineAfter("step_over")).toBe(mark("plain-return").line);
      await mcp.call("continue");
      expect(await answer).toEqual(["plain-1", 2]);
    });

    it("steps over a line that raises to the handler that catches it", async () => {
      const { answer } = await stopAt("raise", "/caught/missing");
      expect(await lineAfter("step_over")).toBe(mark("except").line);
      await mcp.call("continue");
      expect(await answer).toBeNull();
    });

    it("steps over an await in the same task, while others run, and lets go when the task ends", async () => {
      await mcp.call("set_breakpoint", { ...mark("await"), condition: "number == 1" });
      const first = answerTo(service, "/awaiting/1");
      await mcp.stop();
      const other = answerTo(service, "/awaiting/2");
      const { stop } = await mcp.call("step_over");
      expect([stop.line, localsOf(stop).before]).toEqual([mark("async-return").line, "1"]);
      const last = await mcp.call("step_over");
      expect([last.stopped, last.notes.join()]).toEqual([
        false,
        expect.stringContaining("stepped out of the application"),
      ]);
      expect([await first, await other, await answerTo(service, "/awaiting/3")]).toEqual([2, 3, 4]);
    });

    it("stops once at a call that spans several lines, and on each turn of a loop", async () => {
      const { answer } = await stopAt("spread", "/spread/11");
      await mcp.call("continue");
      expect(await answer).toBe(11);
      const loop = await stopAt("loop-body", "/looping/3");
      for (const index of ["1", "2"])
        expect(localsOf((await mcp.call("continue", { wait_s: 30 })).stop).index).toBe(index);
      await mcp.call("continue");
      expect(await loop.answer).toBe(3);
    });

    it("binds a comment or a def to the first statement after it, and says so", async () => {
      for (const name of ["comment", "double-def"]) {
        const set = await mcp.call("set_breakpoint", mark(name));
        expect(set).toMatchObject({
          ...mark("double"),
          verified: true,
          notes: [expect.stringContaining("bound to line")],
        });
      }
      expect((await mcp.call("list_breakpoints")).breakpoints).toHaveLength(1);
    });

    it("stops only when the condition is true, and says when it was false or raised", async () => {
      const reasons = async () => (await mcp.call("wait_for_stop", { timeout_s: 0 })).notes.join();
      await mcp.call("set_breakpoint", { ...mark("double"), condition: "10 // number == 2" });
      expect(await reasons()).toContain("No request was seen to reach");
      await service.get("/plain/1");
      expect(await reasons()).toContain("condition was false once");
      await service.get("/plain/0");
      expect(await reasons()).toContain("condition raised once: ZeroDivisionError");
      const answer = answerTo(service, "/plain/5");
      expect(localsOf(await mcp.stop()).number).toBe("5");
      await mcp.call("remove_breakpoint", { all: true });
      await mcp.call("continue");
      expect([await answer, await answerTo(service, "/plain/5")]).toEqual([
        ["plain-5", 10],
        ["plain-5", 10],
      ]);
    });

    it("stops a thread that is older than the attach, in a call that was already running", async () => {
      const { stop } = await stopAt("veteran", "/order/9");
      expect(localsOf(stop)).toEqual({ order: "9" });
      const { threads } = await mcp.call("threads");
      expect(threads.filter(({ stopped }: Answer) => stopped)).toMatchObject([{ id: stop.thread_id, name: "veteran" }]);
    });

    it("pauses a thread that is in application code, and no other", async () => {
      const { stop } = await mcp.call("pause");
      expect(stop).toMatchObject({ function: "veteran", reason: "pause" });
      expect(await answerTo(service, "/plain/1")).toEqual(["plain-1", 2]);
    });

    it("lists a local whose property and repr would block", async () => {
      const { stop } = await stopAt("lazy", "/lazy");
      expect(stop.locals).toMatchObject([{ name: "value", value: "Lazy(stored=1)", type: "Lazy" }]);
      expect((await mcp.call("variables", { ref: stop.locals[0].ref })).variables).toEqual([
        { name: "stored", value: "1", type: "int" },
      ]);
    });

    it("survives an expression that raises, exits or never ends", async () => {
      const { answer } = await stopAt("double", "/plain/2");
      const failure = async (expression: string) =>
        (await mcp.attempt("evaluate", { expression, timeout_s: 0.2 })).error;
      expect(await failure("nothing")).toMatchObject({
        code: "EVALUATION_FAILED",
        message: expect.stringContaining("NameError"),
      });
      expect((await failure("1 +")).code).toBe("EVALUATION_FAILED");
      expect((await failure("sys.exit(3)")).code).toBe("EVALUATION_FAILED");
      expect((await failure("while True: pass")).code).toBe("TIMEOUT");
      expect(await evaluate("number")).toBe("2");
      await mcp.call("continue");
      expect(await answer).toEqual(["plain-2", 4]);
    });

    it("stops once where an exception of a class is raised, though it is caught", async () => {
      await mcp.call("set_breakpoint", { exception: "LookupError", condition: "key == 'this'" });
      expect(await answerTo(service, "/caught/other")).toBeNull();
      const answer = answerTo(service, "/caught/this");
      expect(await mcp.stop()).toMatchObject({
        ...mark("raise"),
        reason: "exception",
        exception: { type: "KeyError", message: "'this'" },
      });
      expect(await lineAfter("step_over")).toBe(mark("except").line);
      await mcp.call("continue");
      expect(await answer).toBeNull();
    });

    it.each([
      ["user_uncaught", "/escapes/pool", "raise"],
      ["user_uncaught", "/escapes/task", "async-raise"],
      ["uncaught", "/crashes/thread", "raise"],
    ])("stops once for %s in %s, at the raise, and not for what is handled", async (exception, path, name) => {
      await mcp.call("set_breakpoint", { exception });
      expect(await answerTo(service, "/caught/handled")).toBeNull();
      const answer = answerTo(service, path);
      const stop = await mcp.stop();
      expect(stop).toMatchObject({ ...mark(name), exception: { type: "KeyError" } });
      if (name === "raise") expect(stop.frames[1]).toMatchObject(mark("rethrow"));
      expect(await evaluate("key")).toBe(`'${path.split("/")[2]}'`);
      await mcp.call("continue");
      expect(await answer).toContain("KeyError");
    });

    it("logs instead of stopping, at the hits that are asked for", async () => {
      await mcp.call("set_breakpoint", {
        ...mark("loop-body"),
        log_message: "{{{index}}} of { {'n': count} }: {1 / 0}",
        hit_condition: "%2",
      });
      expect(await answerTo(service, "/looping/5")).toBe(10);
      const lines = [1, 3].map((index) => ({
        stream: "logpoint",
        text: `{${index}} of {'n': 5}: <ZeroDivisionError: division by zero>`,
      }));
      await expect
        .poll(() => mcp.call("output"), { timeout: 30_000 })
        .toMatchObject({ entries: lines, next_since: 2, more: false });
      expect((await mcp.call("output", { since: 1 })).entries).toMatchObject(lines.slice(1));
    });

    it("steps over a call in which a hit is only counted", async () => {
      await mcp.call("set_breakpoint", { ...mark("double"), hit_condition: "2" });
      const { answer } = await stopAt("plain", "/plain/1");
      expect(await lineAfter("step_over")).toBe(mark("plain-return").line);
      await mcp.call("remove_breakpoint", mark("plain"));
      await mcp.call("continue");
      await answer;
      const second = answerTo(service, "/plain/2");
      expect(await mcp.stop()).toMatchObject(mark("double"));
      await mcp.call("continue");
      expect([await second, await answerTo(service, "/plain/3")]).toEqual([
        ["plain-2", 4],
        ["plain-3", 6],
      ]);
    });

    it("stops a forked child and its parent apart, and steps over a subprocess", async () => {
      await mcp.call("set_breakpoint", mark("double"));
      const forked = await stopAt("forked", "/forks/4");
      await mcp.call("continue");
      const other = await mcp.stop();
      expect([forked.stop.function, other.function].sort()).toEqual(["double", "forks"]);
      expect(other.pid).not.toBe(forked.stop.pid);
      await mcp.call("continue");
      expect(await forked.answer).toBe(8);
      const spawned = await stopAt("spawns", "/spawns/4");
      expect(await lineAfter("step_over")).toBeLessThan(mark("respond").line);
      await mcp.call("continue");
      expect(await spawned.answer).toBe(8);
    });
  });
}
