import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { footprint } from "../support/footprint.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreakJson, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerService, startContainer } from "../support/service.js";
import { answerTo, at, mark, SITUATIONS } from "../support/situations.js";

describeUnless(dockerLack, "however a session ends, the request completes and nothing stays", () => {
  let service: ContainerService;
  let untouched: unknown;
  const everything = async () => ({ inside: await answerTo(service, "/state"), outside: await footprint(service) });

  beforeAll(async () => {
    service = await startContainer({ app: SITUATIONS, readOnly: true });
    const outside = await footprint(service);
    untouched = { inside: await answerTo(service, "/state"), outside };
  });
  afterAll(() => service?.stop());
  afterEach(async () => {
    await expect.poll(everything, { timeout: 40_000, interval: 300 }).toEqual(untouched);
    expect(await service.logs()).toBe("");
  });

  async function stoppedAtPrompt() {
    const prompt = await start(["attach", ...about(service), "-b", at("double")]);
    await prompt.until(/Breakpoint 1/);
    const answer = answerTo(service, "/plain/2");
    await prompt.until(/Locals/);
    return { prompt, answer };
  }

  it.each([
    ["SIGKILL", "SIGKILL"],
    ["SIGINT", 130],
    ["SIGHUP", 130],
  ] as const)("when podbreak gets %s", async (signal, status) => {
    const { prompt, answer } = await stoppedAtPrompt();
    prompt.child.kill(signal);
    expect([await prompt.exited, await answer]).toEqual([status, ["plain-2", 4]]);
  });

  it("when the stream goes silent, as a sleeping laptop's does; and on waking the session carries on", async () => {
    const { prompt, answer } = await stoppedAtPrompt();
    await using _ = prompt;
    prompt.child.kill("SIGSTOP");
    expect(await answer).toEqual(["plain-2", 4]);
    await expect.poll(everything, { timeout: 40_000, interval: 300 }).toEqual(untouched);

    prompt.child.kill("SIGCONT");
    await prompt.until(/Attached to process/, "stderr");
    const next = answerTo(service, "/plain/3");
    await prompt.until(/number += 3/);
    prompt.type("quit");
    expect(await next).toEqual(["plain-3", 6]);
  });

  it("when the MCP client hangs up in the middle of an endless evaluation", async () => {
    const mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double"));
    const answer = answerTo(service, "/plain/2");
    await mcp.stop();
    mcp.attempt("evaluate", { expression: "while True: pass", timeout_s: 50 }).catch(() => {});
    await mcp.call("threads");
    await mcp.close();
    expect(await answer).toEqual(["plain-2", 4]);
  });

  it("when the relay is frozen, which cleanup then removes", async () => {
    const { prompt, answer } = await stoppedAtPrompt();
    await using _ = prompt;
    const relay = (await footprint(service)).pids.at(-1);
    expect((await podbreakJson(["cleanup", service.target])).remaining).toContainEqual(
      expect.stringContaining("session in progress"),
    );
    await service.exec("python", "-I", "-S", "-B", "-c", `import os, signal; os.kill(${relay}, signal.SIGSTOP)`);
    prompt.child.kill("SIGKILL");
    expect(await answer).toEqual(["plain-2", 4]);
    expect((await podbreakJson(["cleanup", service.target])).removed).toEqual([
      expect.stringContaining(`process ${relay} `),
    ]);
  });

  it("when the pause limit is reached; and the capture can still be read", async () => {
    await using mcp = await Mcp.attached(service, { max_pause_s: 0.5 });
    await mcp.call("set_breakpoint", mark("double"));
    expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
    await expect
      .poll(async () => (await mcp.call("session_status")).stops, { timeout: 30_000 })
      .toMatchObject([{ resumes_in_s: 0, resumed: expect.stringContaining("--max-pause") }]);

    const { stopped, stop } = await mcp.call("wait_for_stop");
    expect([stopped, localsOf(stop)]).toEqual([false, { number: "2" }]);
    expect((await mcp.call("variables")).variables).toMatchObject([{ name: "number", value: "2" }]);
    expect((await mcp.attempt("step_over")).error).toMatchObject({
      code: "NOT_STOPPED",
      message: expect.stringContaining("pause limit"),
    });
  });

  it("when a second podbreak was refused meanwhile", async () => {
    const { prompt, answer } = await stoppedAtPrompt();
    await using _ = prompt;
    for (const command of [["attach"], ["snapshot", "--at", at("double")]]) {
      expect((await podbreakJson([...command, ...about(service)])).error.code).toBe("ALREADY_ATTACHED");
    }
    expect(
      (await podbreakJson(["stacks", ...about(service)])).workers[0].threads.flatMap(({ frames }: Answer) => frames),
    ).toContainEqual(expect.objectContaining({ ...mark("double"), name: "double" }));
    prompt.type("number = 5");
    prompt.type("continue");
    expect(await answer).toEqual(["plain-2", 10]);
  });

  it("after 20 cycles of attach, stop and detach", async () => {
    await using mcp = await Mcp.on(service);
    for (let cycle = 0; cycle < 20; cycle++) {
      await mcp.call("attach", { container: service.target });
      expect(await answerTo(service, "/plain/1")).toEqual(["plain-1", 2]);
      await mcp.call("set_breakpoint", mark("double"));
      const answer = answerTo(service, `/plain/${cycle}`);
      expect(localsOf(await mcp.stop()).number).toBe(String(cycle));
      await mcp.call("session_stop");
      expect(await answer).toEqual([`plain-${cycle}`, 2 * cycle]);
    }
  });
});
