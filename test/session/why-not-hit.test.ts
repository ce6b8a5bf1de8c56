import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { suiteFolder } from "../support/folders.js";
import { Mcp } from "../support/mcp.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type LocalService, startLocal } from "../support/service.js";
import { mark, SITUATIONS } from "../support/situations.js";

const python = anyPython();

describeUnless(python.lack, "a wait that ends with no hit", () => {
  const folder = suiteFolder();
  const [checkout, deployed, stale] = [join(folder, "checkout"), join(folder, "deployed"), join(folder, "stale")];
  let service: LocalService;

  beforeAll(async () => {
    for (const copy of [checkout, deployed, stale]) {
      mkdirSync(copy);
      cpSync(join(SITUATIONS.folder, "routes.py"), join(copy, "routes.py"));
      writeFileSync(join(copy, "reports.py"), "def monthly():\n    return []\n");
    }
    service = await startLocal({ app: { ...SITUATIONS, folder: deployed }, python: python.path });
  });
  afterAll(() => service?.stop());

  async function reasonFor(breakpoint: object, attach: object = {}): Promise<string> {
    await using mcp = await Mcp.attached({ ...service, source: checkout }, attach);
    await mcp.call("set_breakpoint", breakpoint);
    const { stopped, notes } = await mcp.call("wait_for_stop", { timeout_s: 0.1 });
    expect(stopped).toBe(false);
    return notes.join(" ");
  }

  it("says that the module is not loaded", async () => {
    expect(await reasonFor({ file: "reports.py", line: 2 })).toContain("module that is not loaded");
  });

  it("says that another copy runs", async () => {
    const path_mappings = [{ local_root: checkout, remote_root: stale }];
    expect(await reasonFor({ file: "routes.py", line: mark("double").line }, { path_mappings })).toContain(
      `another copy runs, ${deployed}/routes.py`,
    );
  });

  it("says that the file has drifted", async () => {
    writeFileSync(join(checkout, "routes.py"), `import this\n${readFileSync(join(deployed, "routes.py"))}`);
    expect(await reasonFor({ file: "routes.py", line: mark("double").line + 1 })).toContain("The file has drifted");
  });

  it("says that the exception was not raised", async () => {
    expect(await reasonFor({ exception: "KeyError" })).toContain("No KeyError was seen to reach");
  });
});
