import { expect, it } from "vitest";
import { gunicorn as served } from "../recording/orders.js";
import { Mcp } from "../support/mcp.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { Copy, gunicorn } from "./checkout.js";

/** Python that warms up a new caller, and gives the instruction that CPython has then chosen for the call. */
const instructionFor = (call: string) => `
import dis
def caller(): return ${call}
for _ in range(200): caller()
[each.opname for each in dis.get_instructions(caller, adaptive=True) if each.opname.startswith("CALL")][-1]`;
const FASTEST = "'CALL_PY_EXACT_ARGS'";

for (const { version, path, lack } of ["3.13", "3.14", "3.15"].map((each) => python(each, WEB_MODULES))) {
  describeUnless(lack, `Python ${version} still specializes the calls of`, () => {
    it("a function that is patched, or was", async () => {
      await using service = await startLocal({ app: gunicorn("on_flask"), python: path });
      using copy = new Copy();
      await using mcp = await Mcp.start(["--source", copy.root]);
      const container = service.target;
      const code = `import pricing\n${instructionFor("pricing.plain()")}, pricing.plain()`;
      const answer = async () => (await mcp.call("exec", { container, code })).results[0].result;

      copy.edit(["pricing.py", '"plain"\n', '"patched"\n']);
      await mcp.call("patch", { container });
      expect(await answer()).toBe(`(${FASTEST}, 'patched')`);
      await mcp.call("patch", { container, revert: true });
      expect(await answer()).toBe(`(${FASTEST}, 'plain')`);
    });

    it("an application function that was recorded", async () => {
      await using service = await startLocal({ app: served("bare:wsgi"), python: path });
      await using mcp = await Mcp.on(service);
      const container = service.target;
      await mcp.call("record", { container, request: "/?tag=7" });
      const code = `import bare\n${instructionFor("bare.wsgi(None, None)")}`;
      expect((await mcp.call("exec", { container, code })).results[0].result).toBe(FASTEST);
    });
  });
}
