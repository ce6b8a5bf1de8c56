import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { REPOSITORY } from "../support/lab.js";
import { localsOf } from "../support/mcp.js";
import { executable } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";

const python = anyPython();
const INSPECTOR = join(REPOSITORY, "node_modules/@modelcontextprotocol/inspector-cli/build");

async function inspect(...flags: string[]) {
  const server = [process.execPath, await executable(), "mcp"];
  const args = ["cli.js", "--cli", ...server, "--method", ...flags];
  // It looks for its own package.json from the working directory.
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: INSPECTOR })).stdout);
}

describeUnless(python.lack, "the MCP Inspector's CLI", () => {
  it("lists the tools, without the raw one, and the prompts", async () => {
    const names = (await inspect("tools/list")).tools.map(({ name }: { name: string }) => name);
    expect(names).toEqual(expect.arrayContaining(["debugpy_attach", "debugpy_snapshot", "debugpy_launch"]));
    expect(names).not.toContain("debugpy_dap_request");
    expect((await inspect("prompts/list")).prompts).toHaveLength(8);
  });

  it("takes a snapshot of a real service", async () => {
    await using service = await startLocal({ app: APPS.stdlib, python: python.path });
    const args = [`container=${service.target}`, `source=${service.source}`, 'at=["double"]', "request=GET /sync/21"];
    const { structuredContent } = await inspect("tools/call", "--tool-name", "debugpy_snapshot", "--tool-arg", ...args);
    expect(localsOf(structuredContent.snapshots[0])).toEqual({ number: "21" });
  });
});
