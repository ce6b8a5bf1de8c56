import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { MAX_OUTPUT_ENTRIES } from "../../src/debugger/output.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type LocalService, startLocal } from "../support/service.js";
import { answerTo, mark, SITUATIONS } from "../support/situations.js";

const python = anyPython();

describeUnless(python.lack, "an MCP client's session", () => {
  let service: LocalService;
  let mcp: Mcp;

  beforeAll(async () => {
    service = await startLocal({ app: SITUATIONS, python: python.path });
    mcp = await Mcp.attached(service);
  });
  afterEach(async () => void (await mcp.call("remove_breakpoint", { all: true })));
  afterAll(() => Promise.all([mcp?.close(), service?.stop()]));

  it("sets breakpoints by statement, function and checked line, and removes them likewise", async () => {
    expect(await mcp.call("set_breakpoint", { file: "routes.py", statement: "return doubled" })).toMatchObject(
      mark("double-return"),
    );
    expect(await mcp.call("set_breakpoint", { function: "lookup" })).toMatchObject(mark("raise"));
    const { id } = await mcp.call("set_breakpoint", { ...mark("double"), expected_content: "doubled = number*2" });
    for (const which of [{ function: "lookup" }, { file: "routes.py", line: mark("double-return").line }])
      await mcp.call("remove_breakpoint", which);
    expect((await mcp.call("list_breakpoints")).breakpoints).toMatchObject([{ id, ...mark("double"), verified: true }]);
  });

  it("sets nothing for a line with other content, or a statement found twice or not at all", async () => {
    const refusal = async (input: object) =>
      (await mcp.attempt("set_breakpoint", { file: "routes.py", ...input })).error;
    expect(await refusal({ line: mark("double").line, expected_content: "return doubled" })).toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringContaining("doubled = number * 2"),
      hint: `That text is on line ${mark("double-return").line}.`,
    });
    for (const statement of ["return total", "return nothing_like_it"])
      expect((await refusal({ statement })).code).toBe("INVALID_ARGUMENT");
    expect((await refusal({ line: mark("double").line, log_message: "{1 +}" })).code).toBe("INVALID_ARGUMENT");
    expect((await mcp.call("list_breakpoints")).breakpoints).toEqual([]);
  });

  it("gets a whole stop in under 2 KB, and pages and expands its variables", async () => {
    await mcp.call("set_breakpoint", mark("double-return"));
    const answer = answerTo(service, "/plain/1");
    expect(JSON.stringify(await mcp.call("wait_for_stop")).length).toBeLessThan(2048);
    const { ref } = await mcp.call("evaluate", { expression: "[{'n': n} for n in range(120)]" });
    const page = await mcp.call("variables", { ref, start: 100, count: 15 });
    expect([page.variables.length, page.variables[0].name, page.next_start]).toEqual([15, "100", 115]);
    expect((await mcp.call("variables", { ref: page.variables[0].ref })).variables).toMatchObject([
      { name: "'n'", value: "100" },
    ]);
    expect((await mcp.call("variables", { scope: "globals" })).variables).toContainEqual({
      name: "LIMIT",
      value: "10",
      type: "int",
    });
    expect((await mcp.call("source", { ...mark("double"), context_lines: 0 })).source).toMatch(
      /^> \d+ \| +doubled = number \* 2/,
    );
    await mcp.call("continue");
    await answer;
  });

  it("keeps a bounded output, which a client can subscribe to", async () => {
    const uri = "podbreak://output";
    const updated = new Promise((resolve) =>
      mcp.client.setNotificationHandler(ResourceUpdatedNotificationSchema, resolve),
    );
    await mcp.client.subscribeResource({ uri });
    await mcp.call("set_breakpoint", { ...mark("loop-body"), log_message: "turn {index}" });
    await service.get(`/looping/${MAX_OUTPUT_ENTRIES + 5}`);
    expect(await updated).toMatchObject({ params: { uri } });

    const latest = async () =>
      JSON.parse(((await mcp.client.readResource({ uri })).contents[0] as Answer).text)[0].entries.at(-1).text;
    await expect.poll(latest, { timeout: 30_000 }).toBe(`turn ${MAX_OUTPUT_ENTRIES + 4}`);
    const { entries, more, notes } = await mcp.call("output");
    expect([entries[0].text, more, notes]).toEqual(["turn 5", true, ["5 earlier entries are no longer kept."]]);
  });

  it("has what an attached service logs in its output", async () => {
    await using chatty = await startLocal({ app: APPS.stdlib, python: python.path });
    await using other = await Mcp.attached(chatty);
    const logged = async () => {
      await chatty.get("/sync/41");
      return (await other.call("output")).entries;
    };
    await expect
      .poll(logged, { timeout: 30_000 })
      .toContainEqual(expect.objectContaining({ stream: "log", text: expect.stringContaining("GET /sync/41") }));
  });
});
