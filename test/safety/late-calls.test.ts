import { expect, it } from "vitest";
import { Session } from "../../src/debugger/session.js";
import { parseTarget } from "../../src/runtime/target.js";
import { TargetWorkers } from "../../src/workers/target-workers.js";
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
      const target = parseTarget(service.target, { folder: service.source });
      const session = await Session.attach(
        new TargetWorkers({ target, checkout, needs: "start_debugger" }),
        { target: service.target, checkout },
        signal,
      );
      const breakpoints = [{ id: "late", exception: "uncaught", condition: null }];
      await Promise.allSettled(
        session.debuggees.flatMap(({ backend }) => [backend.close(), backend.call("set_breakpoints", { breakpoints })]),
      );
      await session.close();

      await using next = await Mcp.attached(service);
      await next.call("set_breakpoint", mark("double"));
      await next.call("session_stop");
      expect(await answerTo(service, "/state")).toEqual(untouched);
    });
  });
}
