import { afterEach, expect, it, vi } from "vitest";
import { Agent } from "../../src/agent/injected.js";
import { createPodbreak } from "../../src/index.js";
import { Mcp } from "../support/mcp.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { answerTo, mark, SITUATIONS } from "../support/situations.js";

const pythons = [python("3.11"), python("3.12"), python("3.14")];

describeUnless(pythons.find(({ lack }) => lack)?.lack, "the seam to debugpy's engine", () => {
  afterEach(() => void vi.restoreAllMocks());

  it("has a stand-in for all that the engine asks for, and for nothing else", async () => {
    const [offered, touched] = [new Set<string>(), new Set<string>()];
    for (const { path } of pythons) {
      await using service = await startLocal({ app: SITUATIONS, python: path });
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", mark("plain"));
      const answer = answerTo(service, "/plain/2");
      await mcp.stop();
      for (const step of ["step_in", "step_over", "step_out"]) expect((await mcp.call(step)).stop).toBeTruthy();
      expect((await mcp.call("session_stop")).notes).toEqual([]);
      await answer;
      const seen = await answerTo(service, "/stand_ins");
      for (const name of seen.offered) offered.add(name);
      for (const name of seen.touched) touched.add(name);
    }
    expect([...touched].sort()).toEqual([...offered].sort());
  });

  it.each([
    ["3.11", "class ThreadTracer", "class Renamed", "has no ThreadTracer"],
    ["3.12", "_thread_local_info", "_renamed", "has no _thread_local_info"],
    ["3.12", "import dis\n", "import dis, shutil\n", "imports shutil"],
  ])(
    "refuses an engine on Python %s that differs in %j, and leaves the process alone",
    async (version, from, to, complaint) => {
      await using service = await startLocal({ app: SITUATIONS, python: python(version).path });
      const untouched = await answerTo(service, "/state");
      const { call } = Agent.prototype;
      vi.spyOn(Agent.prototype, "call").mockImplementation(function (this: Agent, method, params, ...rest) {
        const changed = JSON.parse(JSON.stringify(params), (_, value) => value?.replaceAll?.(from, to) ?? value);
        return call.call(this, method, changed, ...rest);
      });
      const podbreak = createPodbreak({ source: service.source });
      expect(await podbreak.attach({ container: service.target }).finally(podbreak.close)).toMatchObject({
        error: { code: "DEBUGPY_UNAVAILABLE", message: expect.stringContaining(complaint) },
      });
      expect(await answerTo(service, "/state")).toEqual(untouched);
    },
  );
});
