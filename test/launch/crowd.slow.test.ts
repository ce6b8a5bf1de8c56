import { expect, it } from "vitest";
import { MAX_CHILDREN } from "../../src/workers/child-tally.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { at, mark, sample, sharedServer } from "./launching.js";

const { path: python_bin, lack } = anyPython();

describeUnless(lack, "a crowd of children", () => {
  const server = sharedServer(sample("programs"));

  it("joins up to the limit, and the rest run freely", async () => {
    const input = {
      script: "crowd.py",
      args: [`${MAX_CHILDREN + 2}`],
      breakpoints: [at(mark("programs/crowd.py", "all"))],
    };
    const { stopped, notes } = await server.mcp.call("launch", { python_bin, ...input, wait_s: 50 });
    expect(stopped).toBe(true);
    expect(notes.join()).toContain(`At most ${MAX_CHILDREN} child processes`);
    expect((await server.mcp.call("session_status")).workers).toHaveLength(MAX_CHILDREN + 1);
  });
});
