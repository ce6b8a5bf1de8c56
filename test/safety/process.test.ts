import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { appendFile, open } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { bundle } from "../../scripts/bundle.js";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { Mcp } from "../support/mcp.js";
import { about, podbreakJson } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { uniqueName } from "../support/services/shape.js";
import { answerTo, at, mark, SITUATIONS } from "../support/situations.js";

const any = anyPython();

/** Has native code hold the service's GIL until the returned function is called. */
async function holdGil(service: Service): Promise<() => Promise<void>> {
  const fifo = uniqueName();
  execFileSync("mkfifo", [`/tmp/${fifo}`]);
  onTestFinished(() => rmSync(`/tmp/${fifo}`));
  const answer = answerTo(service, `/hold_gil/${fifo}`);
  const writer = await open(`/tmp/${fifo}`, "w");
  return async () => {
    await writer.write("x");
    await writer.close();
    expect(await answer).toBe(1);
  };
}

describeUnless(any.lack, "a process", () => {
  it("whose GIL is held by native code is left as it is, and the reason is given", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: any.path });
    const threads = () => readdirSync(`/proc/${service.pid}/task`).length;
    const release = await holdGil(service);

    const { error } = await podbreakJson(["heap", ...about(service)]);
    expect(error).toMatchObject({
      code: "INJECTION_FAILED",
      message: expect.stringContaining("native code is holding the GIL"),
    });
    await release();
    await expect.poll(threads, { timeout: 30_000 }).toBe(3);
    expect([await answerTo(service, "/agents"), await service.logs()]).toEqual([0, ""]);
  });

  it("that cannot answer has a call on its session end at the call's deadline, and the session goes on", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: any.path });
    await using mcp = await Mcp.on(service, ["--timeout", "8"]);
    await mcp.call("attach", { container: service.target });
    const release = await holdGil(service);
    expect((await mcp.attempt("set_breakpoint", mark("double"))).error).toMatchObject({
      code: "TIMEOUT",
      message: expect.stringContaining("in 8 s"),
    });
    await release();
    expect((await mcp.call("threads")).threads).not.toEqual([]);
  });

  it("that one release of podbreak has left can be debugged by another", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: any.path });
    const other = join(REPOSITORY, ".cache", uniqueName());
    onTestFinished(() => rmSync(other, { recursive: true }));
    cpSync(join(REPOSITORY, "src/python"), join(other, "src/python"), { recursive: true });
    writeFileSync(join(other, "package.json"), '{"type": "module", "version": "0.0.1"}');
    await appendFile(join(other, "src/python/podbreak_agent/capture.py"), "\nMAX_FRAMES = 1\n");
    await bundle(join(other, "dist"));
    await run([process.execPath, join(other, "dist/podbreak.js"), "attach", ...about(service), "-b", at("double")]);

    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double"));
    const answer = answerTo(service, "/plain/2");
    expect((await mcp.stop()).frames).toHaveLength(3);
    await mcp.call("continue");
    expect([await answer, await answerTo(service, "/agents")]).toEqual([["plain-2", 4], 2]);
  });
});
