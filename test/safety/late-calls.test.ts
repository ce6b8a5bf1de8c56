import { expect, it } from "vitest";
import * as z from "zod";
import { finderFor } from "../../src/runtime/runtimes.js";
import { Fleet } from "../../src/session/fleet.js";
import { Session } from "../../src/session/session.js";
import { Mcp } from "../support/mcp.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { answerTo, mark, SITUATIONS } from "../support/situations.js";

// One version for each way of watching lines.
for (const { version, path, lack } of [python("3.11"), python("3.12")]) {
  describeUnless(lack, `an agent on Python ${version}`, () => {
    it("stays off when a call was sent just after the goodbye", async () => {
      await using service = await startLocal({ app: SITUATIONS, python: path });
      const untouched = await answerTo(service, "/state");
      const { signal } = new AbortController();
      const checkout = { root: service.source, explicit: [] };
      const finder = await finderFor(service.target, { folder: service.source });
      const session = await Session.attach(
        { target: service.target, checkout, recruit: (duty) => Fleet.gather({ finder, checkout }, duty, signal) },
        signal,
      );
      const breakpoints = [{ id: "late", exception: "uncaught" }];
      await Promise.allSettled(
        session.members.flatMap(({ agent }) => [
          agent.close(),
          agent.call("breakpoints", { breakpoints }, z.unknown()),
        ]),
      );
      await session.close();

      await using next = await Mcp.attached(service);
      await next.call("set_breakpoint", mark("double"));
      await next.call("session_stop");
      expect(await answerTo(service, "/state")).toEqual(untouched);
    });
  });
}
