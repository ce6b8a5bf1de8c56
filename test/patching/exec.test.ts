import { afterAll, beforeAll, expect, it } from "vitest";
import { type Answer, Mcp } from "../support/mcp.js";
import { about, podbreak } from "../support/podbreak.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal, UVICORN_WORKER } from "../support/service.js";
import { answersOf, gunicorn } from "./checkout.js";
import { expectExec } from "./executing.js";

const { path, lack } = python("3.12", WEB_MODULES);

describeUnless(lack, "exec", () => {
  let service: Service;
  let mcp: Mcp;
  beforeAll(async () => {
    const app = gunicorn("on_fastapi", ...UVICORN_WORKER);
    service = await startLocal({ app, python: path, env: { DB_PASSWORD: "s3cr3t-Xy77" } });
    mcp = await Mcp.on(service);
  });
  afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
  const first = async (code: string, more: object = {}): Promise<Answer> =>
    (await mcp.call("exec", { container: service.target, code, ...more })).results[0];

  it("gives each worker's result and output, awaits on its loop, and is interrupted in time", () =>
    expectExec(mcp, service));

  it.each([
    ["1 / 0", "ZeroDivisionError"],
    ["exit()", "SystemExit"],
    ["next(iter(()))", "StopIteration"],
    ["def (", "SyntaxError"],
  ])("gives the error of %s, and the service runs on", async (code, error) => {
    expect(await first(code)).toMatchObject({ result: null, error: expect.stringContaining(error) });
    await answersOf(service);
  });

  it("answers in time for code that is blocked", async () => {
    expect((await first("time.sleep(4)", { timeout_s: 0.1 })).error).toContain("blocking call");
  });

  it("masks secrets", async () => {
    const code = "word = os.environ['DB_PASSWORD']; print('is', word); [word, word[:0]]";
    expect(await first(code)).toMatchObject({
      result: "[[redacted], '']",
      output: expect.stringContaining("[redacted]"),
    });
    expect((await first("settings = {'api_key': 'abcdef12'}\nsettings['api_key']")).result).toContain("[redacted]");
  });

  it("masks a secret that is named at the end of long code", async () => {
    const code = `${"pass\n".repeat(300)}print({'api_key': 'abcdef12'}['api_key']); {'api_key': 'abcdef12'}['api_key']`;
    expect(await first(code)).toMatchObject({ result: "[redacted]", output: "[redacted]\n" });
  });

  it("does not take the path of a library's module for a secret's name", async () => {
    const imported = "from werkzeug.datastructures.auth import annotations\n";
    expect(await first(`${imported}print('aside'); 'ada'`)).toMatchObject({ result: "'ada'", output: "aside\n" });
    const stored = "werkzeug.datastructures.auth.password = 'ada'; werkzeug.datastructures.auth.password";
    expect((await first(stored)).result).toBe("[redacted]");
  });

  it("groups equal answers, and fails if any worker does", async () => {
    const exec = (code: string) => podbreak(["exec", ...about(service), code]);
    expect(await exec("pricing.RATE")).toMatchObject({ status: 0, stdout: "All 2 workers\n  2\n" });
    const { pid } = await first("0");
    const { status, stdout } = await exec(`1 // (os.getpid() != ${pid})`);
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(new RegExp(`pid ${pid}\\n  ZeroDivisionError.*\\n.* pid \\d+\\n  1\\n$`)),
    ]);
  });

  it("refuses await in a worker with no loop", async () => {
    await using plain = await startLocal({ app: gunicorn("on_flask"), python: path });
    const { results } = await mcp.call("exec", { container: plain.target, code: "await asyncio.sleep(0)" });
    expect(results[0].error).toContain("this worker has none");
  });
});
