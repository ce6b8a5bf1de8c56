import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from "vitest";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { answerTo, mark, QUOTES } from "../support/situations.js";

for (const { version, path, lack } of ["3.9", "3.14"].map((each) => python(each, WEB_MODULES))) {
  describeUnless(lack, `a stop on Python ${version}`, () => {
    let service: Service;
    let mcp: Mcp;
    let answer: Promise<Answer> | undefined;
    const evaluate = (expression: string, more = {}) => mcp.attempt("evaluate", { expression, ...more });
    async function stopAt(route: string, breakpoint: string | object): Promise<Answer> {
      await mcp.call("set_breakpoint", typeof breakpoint === "string" ? mark(breakpoint, QUOTES) : breakpoint);
      answer = service.get(route);
      return mcp.stop();
    }
    async function finish(): Promise<Answer> {
      await mcp.call("remove_breakpoint", { all: true });
      await mcp.call("continue");
      return JSON.parse((await answer)?.body);
    }

    beforeAll(async () => {
      service = await startLocal({ app: QUOTES, python: path });
      mcp = await Mcp.on(service);
    });
    beforeEach(() => mcp.call("attach", { container: service.target }));
    afterEach(() => Promise.all([mcp.call("session_stop"), answer]));
    afterAll(() => Promise.all([mcp?.close(), service?.stop()]));

    it("returns what typed code prints, and leaves other threads' output in the log", async () => {
      await stopAt("/cart", "cart");
      const printing = evaluate("print('mine'); said.wait(); print('too', file=sys.stderr)");
      await expect.poll(() => answerTo(service, "/say?text=theirs"), { timeout: 30_000 }).toEqual({ own_write: true });
      expect(await printing).toMatchObject({ output: "mine\ntoo\n" });
      expect((await evaluate("help(total)")).output).toContain("total(items)");
      expect((await evaluate("print('mine'); 1 / 0")).error.details).toEqual({ output: "mine\n" });
      expect((await evaluate("print(password)")).output).toBe("[redacted]\n");
      expect(await answerTo(service, "/say?text=after")).toEqual({ own_write: false });
      expect(await service.logs()).toMatch(/^(theirs\n)+after\n$/);
    });

    it("runs blocks, whose functions see later variables, and gives a last expression's value", async () => {
      await stopAt("/cart", "cart");
      await evaluate("    def scaled(item):\n        return item.qty * factor");
      await evaluate("factor = 10");
      expect((await evaluate("found = []\nfor item in items:\n    found.append(scaled(item))\nfound")).result).toBe(
        "[20, 30]",
      );
      expect((await evaluate("sorted(locals())")).result).toBe(
        "['factor', 'found', 'item', 'items', 'password', 'scaled']",
      );
      expect((await evaluate("next(iter(()))")).error.message).toBe("StopIteration");
      expect((await mcp.call("complete", { text: "items[0].q" })).names).toEqual(["qty"]);
    });

    it("awaits in the stopped task's loop, and the request then goes on", async () => {
      await stopAt("/quote", "quote");
      const first = await evaluate("await rate(code)");
      expect(first).toMatchObject({
        result: "1.1",
        notes: expect.arrayContaining([expect.stringContaining("transaction")]),
      });
      expect((await evaluate("both = await asyncio.gather(rate(code), rate(code))\nprint(both)")).output).toBe(
        "[1.1, 1.1]\n",
      );
      expect((await evaluate("await rate('XXX')")).error.message).toBe("KeyError: 'XXX'");
      expect((await evaluate("await asyncio.sleep(0); exit()")).error.message).toMatch(/^SystemExit/);
      for (const endless of ["await nobody_sets.wait()", "await asyncio.sleep(0)\nwhile True: pass"])
        expect(await evaluate(endless, { timeout_s: 0.3 }), endless).toMatchObject({ error: { code: "TIMEOUT" } });
      expect((await evaluate("both")).result).toBe("[1.1, 1.1]");
      expect(await finish()).toEqual({ value: 1.1, set: false });
      expect(await service.logs()).not.toMatch(/Traceback|Warning|never/);
    });

    it("awaits from a worker thread, on the loop that gave it the request", async () => {
      await stopAt("/cart", "cart");
      expect((await evaluate("await rate('EUR')")).result).toBe("1.1");
    });

    it("refuses to await in a loop's callback, and the stop holds", async () => {
      await stopAt("/callback", "callback");
      expect((await evaluate("await rate('EUR')")).error.message).toContain("in a callback of the event loop");
      expect((await evaluate("future.done()")).result).toBe("False");
      expect(await finish()).toBe(1);
    });

    if (version !== "3.9") {
      it("refuses to await before an eager task's first `await`, and the stop holds", async () => {
        await stopAt("/eager", "eager");
        expect((await evaluate("await rate('EUR')")).error.message).toContain("an eager task");
        expect(await finish()).toBe(1.1);
      });
    }

    it("has the return value after a step out, and can run until a loop has ended", async () => {
      await stopAt("/cart", "add");
      await mcp.call("remove_breakpoint", { all: true });
      const { line } = mark("summed", QUOTES);
      expect((await mcp.call("step_over", { until_line: line })).stop).toMatchObject({ line });
      expect((await mcp.call("step_out")).stop).toMatchObject({ function: "cart", returned: "5" });
      expect((await evaluate("__return__ + 1")).result).toBe("6");
      expect((await mcp.call("step_over")).stop.returned).toBeUndefined();
    });

    it("steps into a library only when asked", async () => {
      await stopAt("/cart", "dump");
      expect((await mcp.call("step_in", { just_my_code: false })).stop.function).toBe("dumps");
    });

    it("stops once for an error that a library raises, in the application's frame, and steps on from there", async () => {
      const stop = await stopAt("/parse", { exception: "ValidationError" });
      expect(stop).toMatchObject({
        ...mark("parse", QUOTES),
        exception: { message: expect.stringContaining("1 validation error for Item") },
      });
      expect((await evaluate("__exception__.error_count()")).result).toBe("1");
      expect((await mcp.call("step_over")).stop).toMatchObject({ function: "parse", reason: "step" });
    });

    it("stops for FastAPI's 422, which no frame of the application sees", async () => {
      const stop = await stopAt("/qty?n=x", { exception: "RequestValidationError" });
      expect(stop.exception.message).toMatch(/valid integer/);
      expect(stop.file).toContain("fastapi");
    });

    it("stops in a Jinja template at the template's own line", async () => {
      const stop = await stopAt("/page", { exception: "ZeroDivisionError" });
      expect(stop.frames).toMatchObject([{ file: join(QUOTES.folder, "page.html"), line: 3 }, { name: "page" }]);
      expect(localsOf(stop)).toEqual({ price: "0", prices: "[4, 0]" });
      await mcp.call("continue");
      expect((await answer)?.status).toBe(500);
    });

    it("says once that a condition raises, and counts that in the list", async () => {
      await mcp.call("set_breakpoint", { ...mark("add", QUOTES), condition: "item.nope" });
      const notes: string[] = [];
      for (const errors of [2, 4]) {
        await service.get("/cart");
        const listed = await mcp.call("list_breakpoints");
        notes.push(...listed.notes);
        expect(listed.breakpoints).toMatchObject([
          { hits: 0, condition_errors: errors, condition_error: expect.stringContaining("nope") },
        ]);
      }
      expect(notes.filter((note) => note.includes("raised AttributeError"))).toHaveLength(1);
    });

    if (version === "3.14") {
      it("does not stop where an annotation is evaluated", async () => {
        await mcp.call("set_breakpoint", { exception: "NameError" });
        expect((await stopAt("/form", "annotated")).function).toBe("Tree");
        await mcp.call("continue");
        expect((await answer)?.status).toBe(200);
      });
    }
  });
}
