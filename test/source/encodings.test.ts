import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Mcp } from "../support/mcp.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { SITUATIONS } from "../support/situations.js";

const python = anyPython();

describeUnless(python.lack, "the source of a running service", () => {
  it("is decoded as its file declares", async () => {
    const folder = mkdtempSync(join(tmpdir(), "podbreak-encoding-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    cpSync(SITUATIONS.folder, folder, { recursive: true });
    writeFileSync(join(folder, "menu.py"), "# coding: latin-1\ndrink = 'café'\n", "latin1");
    await using service = await startLocal({ app: { ...SITUATIONS, folder }, python: python.path });
    await using mcp = await Mcp.on(service);
    const { source } = await mcp.call("source", { container: service.target, file: "menu.py", line: 2 });
    expect(source).toContain("drink = 'café'");
  });
});
