import { expect, it } from "vitest";
import { localsOf, Mcp } from "../support/mcp.js";
import { anyPython, python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { answerTo, IN_A_CONTAINER, mark, onThisMachine, SITUATIONS } from "../support/situations.js";

for (const host of [onThisMachine(python("3.11")), IN_A_CONTAINER]) {
  describeUnless(host.lack, `many threads on one line in ${host.name}`, () => {
    it("have each stop reported once, when 8 threads stop 63 times each", async () => {
      await using service = await host.start();
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", mark("crowd"));
      const answer = answerTo(service, "/crowd/63");
      const seen = new Set<string>();
      for (let count = 0; count < 8 * 63; count++) {
        const stop = await mcp.stop();
        const { name, turn } = localsOf(stop);
        seen.add(`${name}/${turn}`);
        await mcp.call("continue", { thread_id: stop.thread_id });
      }
      expect([await answer, seen.size]).toEqual([8, 8 * 63]);
      expect(await mcp.call("session_status")).toMatchObject({
        stops: [],
        skipped_hits: 0,
        breakpoints: [{ hits: 8 * 63 }],
      });
    });
  });
}

const any = anyPython();

describeUnless(any.lack, "a process", () => {
  it("has at most 8 threads held, while further hits run on and are counted", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: any.path });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double"));
    const held = Array.from({ length: 8 }, () => service.get("/plain/1"));
    await expect.poll(async () => (await mcp.call("session_status")).stops.length, { timeout: 30_000 }).toBe(8);
    expect(await answerTo(service, "/plain/2")).toEqual(["plain-2", 4]);
    expect((await mcp.call("session_status")).skipped_hits).toBe(1);
    await mcp.call("session_stop");
    expect((await Promise.all(held)).map(({ status }) => status)).toEqual(Array(8).fill(200));
  });
});
