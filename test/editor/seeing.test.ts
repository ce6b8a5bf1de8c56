import { afterAll, beforeAll, expect, it } from "vitest";
import { type Answer, Mcp } from "../support/mcp.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { mark, QUOTES } from "../support/situations.js";
import { TestEditor } from "./client.js";

const python = anyPython(WEB_MODULES);

describeUnless(python.lack, "what an editor sees", () => {
  let service: Service;
  let mcp: Mcp;
  let port: number;
  function editorAt(name: string, more?: object): Promise<TestEditor> {
    const { file, line } = mark(name, QUOTES);
    return TestEditor.connect(port, { [file]: [{ line }] }, more);
  }

  beforeAll(async () => {
    service = await startLocal({ app: QUOTES, python: python.path });
    port = await freePort();
    mcp = await Mcp.attached(service, { port });
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  it("has a library's objects by their fields, and the return value after a step out", async () => {
    await using editor = await editorAt("total");
    void service.get("/cart");
    const { threadId, locals } = await editor.stopped();
    expect(locals.items.value).toBe("[Item(qty=2), Item(qty=3)]");
    await editor.ask("stepOut", { threadId });
    expect((await editor.stopped()).locals["(return) total"]).toMatchObject({ value: "5", type: "int" });
  });

  it("has the exception among the locals", async () => {
    await using editor = await TestEditor.connect(port);
    await editor.ask("setExceptionBreakpoints", { filters: ["raised"] });
    void service.get("/parse");
    const { threadId, locals } = await editor.stopped();
    expect(locals.__exception__.type).toBe("ValidationError");
    expect((await editor.ask("exceptionInfo", { threadId })).description).toContain("1 validation error for Item");
  });

  it.each([
    [false, "dumps"],
    [true, "cart"],
  ])("steps in with justMyCode %s, to %s", async (justMyCode, name) => {
    await using editor = await editorAt("dump", { justMyCode });
    void service.get("/cart");
    await editor.ask("stepIn", { threadId: (await editor.stopped()).threadId });
    expect((await editor.stopped()).top.name).toBe(name);
  });

  it("prints, awaits and completes attributes in its console", async () => {
    await using editor = await editorAt("quote");
    void service.get("/quote");
    const frameId = (await editor.stopped()).top.id;
    const typed = { frameId, expression: "print('for', code)\nawait rate(code)", context: "repl" };
    expect((await editor.ask("evaluate", typed)).result).toBe("1.1");
    await editor.event("output", ({ output }) => output === "for EUR\n");
    const { targets } = await editor.ask("completions", { frameId, text: "nobody_sets.is", column: 15 });
    expect(targets).toMatchObject([{ label: "is_set" }]);
    expect(await service.logs()).not.toContain("for EUR");
  });

  it("tells two stopped threads of one pool apart, by the numbers that notes use", async () => {
    await using editor = await editorAt("total");
    for (const _ of [1, 2]) void service.get("/cart");
    const ids = [(await editor.stopped()).threadId, (await editor.stopped()).threadId];
    const { threads } = await editor.ask("threads");
    for (const id of ids)
      expect(threads.find((each: Answer) => each.id === id).name).toMatch(new RegExp(`^${id}: AnyIO worker thread`));
  });
});
