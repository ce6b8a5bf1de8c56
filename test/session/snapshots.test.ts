import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type LocalService, startLocal } from "../support/service.js";
import { answerTo, at, mark, SITUATIONS } from "../support/situations.js";

for (const python of everyPython()) {
  describeUnless(python.lack, `snapshots and stacks on Python ${python.version}`, () => {
    let service: LocalService;
    let mcp: Mcp;
    let untouched: unknown;

    beforeAll(async () => {
      service = await startLocal({ app: SITUATIONS, python: python.path });
      untouched = await answerTo(service, "/state");
      mcp = await Mcp.on(service);
    });
    afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
    afterEach(async () => {
      expect(await answerTo(service, "/state")).toEqual(untouched);
      expect(await answerTo(service, "/loaded_debugger")).toBe(false);
      expect(await service.logs()).toBe("");
    });

    const snapshot = (input: object) => mcp.attempt("snapshot", { container: service.target, ...input });

    it("captures a line as a request passes it, with no tracing", async () => {
      const { snapshots, notes } = await snapshot({ at: [at("double-return")], request: "GET /plain/21" });
      expect(snapshots).toMatchObject([{ ...mark("double-return"), function: "double", pid: service.pid }]);
      expect(snapshots[0].frames.map(({ name }: Answer) => name)).toEqual(["double", "plain", "do_GET"]);
      expect(localsOf(snapshots[0])).toEqual({ number: "21", doubled: "42" });
      expect(notes).toEqual(["GET /plain/21 was answered with 200."]);
    });

    it.each([
      ["closure", "/closure/4", { extra: "1", number: "4" }],
      ["async-return", "/awaiting/4", { number: "4", before: "4" }],
      ["for", "/looping/4", { count: "4", total: "0" }],
      ["veteran", "/order/4", { order: "4" }],
      ["lazy", "/lazy", { value: "Lazy(stored=1)" }],
    ])("captures the line marked %s", async (name, request, locals) => {
      const { snapshots, error } = await snapshot({ at: [at(name)], request });
      expect(error).toBeUndefined();
      expect(snapshots.map(localsOf)).toEqual([locals]);
    });

    it("takes only hits whose condition holds, up to the limit", async () => {
      const { snapshots } = await snapshot({
        at: [at("loop-body")],
        condition: "index % 10 == 0",
        hits: 3,
        request: "/looping/100",
      });
      expect(snapshots.map((each: Answer) => localsOf(each).index)).toEqual(["0", "10", "20"]);
    });

    it("captures a caught exception once, where it was raised or first reached the application", async () => {
      const own = await snapshot({ exception: "LookupError", hits: 2, request: "/caught/gone" });
      expect(own.snapshots).toMatchObject([{ ...mark("raise"), exception: { type: "KeyError", message: "'gone'" } }]);
      const library = await snapshot({ exception: "json.decoder.JSONDecodeError", request: "/from_library/x" });
      expect(library.snapshots).toMatchObject([mark("library-raise")]);
    });

    it("says why nothing was captured", async () => {
      const { error } = await snapshot({
        at: [at("double"), at("spread")],
        condition: "number > 5",
        request: "/plain/1",
      });
      expect(error.code).toBe("TIMEOUT");
      expect(error.details.reasons).toEqual([
        expect.stringContaining("condition was false once"),
        expect.stringContaining("No request was seen to reach"),
      ]);
    });

    it("shows deadlocked threads and waiting tasks, with identical stacks folded", async () => {
      await service.get("/deadlock/5");
      const passes = (name: string) => (group: Answer) =>
        group.frames.some(({ line, file }: Answer) => line === mark(name).line && file === mark(name).file);
      await vi.waitFor(async () => {
        const [worker] = (await mcp.call("stacks", { container: service.target })).workers;
        expect(worker.threads.filter(passes("deadlock"))).toMatchObject([{ count: 2, names: ["left", "right"] }]);
        expect(worker.tasks.filter(passes("stuck"))).toMatchObject([{ count: 5 }]);
      }, 30_000);
    });
  });
}
