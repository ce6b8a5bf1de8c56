import { expect, it } from "vitest";
import { MAX_SESSIONS } from "../../src/toolkit/sessions.js";
import { Mcp } from "../support/mcp.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const python = anyPython();

describeUnless(python.lack, "the limit on sessions", () => {
  it("holds for calls that come at once, and leaves the open sessions working", async () => {
    await using mcp = await Mcp.start();
    const launch = () => mcp.attempt("launch", { code: "pass", python_bin: python.path, stop_on_entry: true });
    const results = await Promise.all(Array.from({ length: MAX_SESSIONS + 1 }, launch));
    expect(results.flatMap(({ error }) => error?.code ?? [])).toEqual(["LIMIT_EXCEEDED"]);
    const { port } = results.find(({ ok }) => ok);
    expect((await mcp.call("session_status", { port })).sessions).toHaveLength(MAX_SESSIONS);
  });
});
