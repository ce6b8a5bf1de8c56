import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type LocalService, startLocal } from "../support/service.js";
import { answerTo, at, mark, SITUATIONS } from "../support/situations.js";
import { PROGRAMS, Program } from "../witnesses/program.js";

const ENDLESS = [
  ["a loop in Python", "any(LIMIT < 0 for _ in iter(int, 1))"],
  ["a loop in C", "-1 in __import__('itertools').count()"],
  ["a function that never returns", "veteran()"],
];

// One version for each way of watching lines.
for (const { version, path, lack } of [python("3.11"), python("3.12")]) {
  describeUnless(lack, `a probe's budget on Python ${version}`, () => {
    let service: LocalService;
    let mcp: Mcp;
    beforeAll(async () => {
      service = await startLocal({ app: SITUATIONS, python: path });
      mcp = await Mcp.on(service);
    });
    afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
    afterEach(async () => {
      await mcp.attempt("session_stop");
      expect(await service.logs()).toBe("");
    });

    async function breakpoint(input: object): Promise<void> {
      await mcp.call("attach", { container: service.target });
      await mcp.call("set_breakpoint", input);
    }
    const listed = async () => (await mcp.call("list_breakpoints")).breakpoints[0];

    it.each(ENDLESS)("interrupts a condition that is %s, switches it off and says why", async (_, condition) => {
      await breakpoint({ ...mark("double"), condition });
      expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
      await expect
        .poll(listed, { timeout: 30_000 })
        .toMatchObject({ verified: false, switched_off: expect.stringContaining("interrupted") });
      expect((await mcp.call("wait_for_stop", { timeout_s: 0.1 })).notes.join()).toContain("1 is switched off");
    });

    it("interrupts a logpoint that never ends, and switches it off", async () => {
      await breakpoint({ ...mark("double"), log_message: "{veteran()}" });
      expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
      await expect
        .poll(listed, { timeout: 30_000 })
        .toMatchObject({ verified: false, switched_off: expect.stringContaining("interrupted") });
    });

    it("ends a snapshot whose condition never ends", async () => {
      const input = { container: service.target, at: [at("double")], condition: "veteran()", request: "GET /plain/2" };
      expect((await mcp.attempt("snapshot", input)).error).toMatchObject({
        code: "LIMIT_EXCEEDED",
        message: expect.stringContaining("was interrupted"),
      });
      expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
    });

    it("switches off a condition that is slow on every pass", async () => {
      await breakpoint({ ...mark("loop-body"), condition: "time.sleep(0.02)" });
      expect(await answerTo(service, "/looping/100000")).toBe(4_999_950_000);
      await expect
        .poll(listed, { timeout: 30_000 })
        .toMatchObject({ switched_off: expect.stringContaining("of each second") });
    });

    it("lets no condition write to the service, or end it", async () => {
      await breakpoint({ ...mark("double"), condition: "(number := 5) and sys.exit(1)" });
      expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
      expect((await mcp.call("wait_for_stop", { timeout_s: 0.1 })).notes.join()).toContain("raised once: SystemExit");
    });

    it("counts hits in the worker, and stops at exactly the one asked for", async () => {
      await breakpoint({ ...mark("loop-body"), hit_condition: "150000" });
      await answerTo(service, "/looping/100000");
      expect(await listed()).toMatchObject({ hits: 100_000, verified: true });
      const answer = answerTo(service, "/looping/100000");
      await mcp.stop();
      expect((await mcp.call("evaluate", { expression: "index" })).result).toBe("49999");
      await mcp.call("continue");
      await answer;
      expect((await listed()).hits).toBe(200_000);
    });

    it("drops the lines of a logpoint on a hot line, and accounts for every one", async () => {
      await breakpoint({ ...mark("loop-body"), log_message: "{index} {[context] * 9}" });
      await answerTo(service, "/looping/200000");
      const { hits, dropped, verified } = await listed();
      expect({ hits, verified }).toEqual({ hits: 200_000, verified: true });
      expect(dropped).toBeGreaterThan(0);
      const { next_since } = await mcp.call("output", { since: hits - dropped - 1 });
      expect(next_since).toBe(hits - dropped);
    });

    it("captures a RecursionError, and the thread's breakpoints live on", async () => {
      await using program = await Program.start(path, "runaway");
      await using own = await Mcp.start(["--source", PROGRAMS]);
      const { snapshots } = await own.call("snapshot", { container: program.target, exception: "RecursionError" });
      expect(snapshots).toMatchObject([{ ...program.place("forever"), exception: { type: "RecursionError" } }]);

      await own.call("attach", { container: program.target });
      await own.call("set_breakpoint", { exception: "RecursionError" });
      await own.call("set_breakpoint", program.place());
      const reasons = [];
      while (reasons.length < 4) {
        reasons.push((await own.stop()).reason);
        await own.call("continue");
      }
      expect(reasons.toSorted()).toEqual(["breakpoint", "breakpoint", "exception", "exception"]);
      expect(program.complaints).toBe("");
    });
  });
}
