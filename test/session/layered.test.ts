import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreak } from "../support/podbreak.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { fixture, markIn, type Service, startLocal } from "../support/service.js";

const app = { folder: fixture("layered"), command: ["python", "main.py", "{host}", "{port}"], workers: 1 };
const file = join(app.folder, "main.py");
const place = (mark: string) => markIn(file, mark);

for (const { version, lack, path } of [python("3.11", WEB_MODULES), python("3.12", WEB_MODULES)]) {
  describeUnless(lack, `a service with layers around its handlers, on Python ${version}`, () => {
    let service: Service;
    let mcp: Mcp;
    const ask = (tool: string, input: object = {}) => mcp.call(tool, { container: service.target, ...input });
    beforeAll(async () => {
      service = await startLocal({ app, python: path });
      mcp = await Mcp.on(service);
    });
    afterAll(async () => {
      await mcp?.close();
      await service?.stop();
    });

    it("has as raised only the exceptions that led to the failure, and no lookups among its findings", async () => {
      const { recording } = await ask("record", { request: "/lookups" });
      const turn = ["AttributeError routine", "KeyError swallowed", "LookupError swallowed"];
      expect(recording.exceptions.map(({ type, outcome }: Answer) => `${type} ${outcome}`).slice(0, 8)).toEqual([
        ...turn,
        ...turn,
        "KeyError raised",
        "LookupError raised",
      ]);
      const { stdout } = await podbreak(["record", ...about(service), "--request", "/lookups"]);
      const findings = stdout.split("\n\n").find((part) => part.startsWith("Look here first"));
      expect(findings).toMatch(/first\n +raised .*KeyError: 'ch'\n.*swallowed .*'fr' \(and 1 more there\)/s);
      expect(findings).not.toContain("AttributeError");
    });

    it("is not stopped at a lookup by `continue` in its recording", async () => {
      const { stdout } = await podbreak(["record", ...about(service), "--request", "/lookups"]);
      const saved = /podbreak view (\S+)$/m.exec(stdout)?.[1] ?? "";
      expect((await podbreak(["view", saved], { input: "continue\n" })).stdout).toMatch(
        /in rate_of\n(.*\n){1,5}KeyError: 'fr'/,
      );
    });

    it("has a body of several lines shown as those lines", async () => {
      const request = ["--request", "GET /lookups", "-d", "one\r\ntwo"];
      const { stdout } = await podbreak(["snapshot", ...about(service), "--at", "rate_of", ...request]);
      expect(stdout).toContain("  one\n  two\n");
    });

    it("has the time of a `with` block at its slow line, and not at the `yield` that it runs in", async () => {
      const { slowest } = (await ask("record", { request: "/slow" })).recording;
      expect(slowest[0]).toMatchObject(place("slow"));
      expect(slowest.map(({ source }: Answer) => source).slice(0, 2)).not.toContain("yield");
    });

    it("lists the frames that started the server without their variables", async () => {
      const [{ frames }] = (await ask("snapshot", { status: "5xx", request: "/lookups" })).snapshots;
      const withLocals = Object.fromEntries(frames.map(({ name, locals }: Answer) => [name, locals !== undefined]));
      expect(withLocals).toMatchObject({ rate_of: true, lookups: true, launch: false, "<module>": false });
    });

    it.each(["/lookups", "/rates"])(
      "has the exception that fails %s, not an earlier one of its line",
      async (request) => {
        const [capture] = (await ask("snapshot", { status: "5xx", request })).snapshots;
        expect(localsOf(capture).country).toBe("'ch'");
      },
    );

    it("says that a step's function has raised", async () => {
      await using session = await Mcp.attached(service);
      await session.call("set_breakpoint", place("replaced"));
      const reply = service.get("/lookups");
      await session.stop();
      const { stop } = await session.call("step_out");
      const what = version === "3.11" ? "an exception" : "LookupError: no rate";
      expect(stop).toMatchObject({ function: "rate_or_none", unwound: `rate_of raised ${what}` });
      await session.call("session_stop");
      expect((await reply).status).toBe(500);
    });

    it("is healthy while a task group waits, and hangs in the handler and not in its middleware", async () => {
      expect(await ask("stacks")).toMatchObject({ healthy: true });
      service.get("/hang").catch(() => {});
      const { summary } = await vi.waitUntil(() => ask("stacks").then((each) => !each.healthy && each), 40_000);
      expect(summary).toBe(
        `A task, serving GET /hang, waits in hang at main.py:${place("hang").line} for data from a socket.`,
      );
    });
  });
}
