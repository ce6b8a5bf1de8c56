import { expect, it, vi } from "vitest";
import { composeLack, docker } from "../support/docker.js";
import { type Answer, localsOf } from "../support/mcp.js";
import { start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { SHOP_BUG, startCompose } from "../support/service.js";

describeUnless(composeLack(), "podbreak attach compose/api --plan, with no configuration", () => {
  it("stops 20 of 20 requests, several at a time, in both workers", async () => {
    await using service = await startCompose();
    await service.get(SHOP_BUG.path);
    await vi.waitUntil(async () => (await service.logs()).includes("ZeroDivisionError"), 30_000);
    // Other suites run a service named api too.
    await using prompt = await start(["attach", "compose/api", "--plan", "-o", "json"], {
      env: { COMPOSE_PROJECT_NAME: service.project },
    });
    const { workers } = JSON.parse(await prompt.until(/\n/));
    const stops: Answer[] = [];

    async function round(size: number) {
      const replies = Array.from({ length: size }, () => service.get(SHOP_BUG.path));
      for (const _ of replies) {
        const [line] = (await prompt.until(/"stopped":true.*\n/)).trim().split("\n").slice(-1);
        stops.push(JSON.parse(line as string).stop);
        prompt.type("continue");
      }
      await Promise.all(replies);
    }

    for (const size of [1, 3, 4, 4, 4]) await round(size);
    // The kernel may always pick the same worker, unless that one cannot accept.
    const signal = (name: string) =>
      docker(
        "exec",
        workers[0].instance,
        "python",
        "-c",
        `import os, signal; os.kill(${stops[0].pid}, signal.${name})`,
      );
    await signal("SIGSTOP");
    await round(4);
    await signal("SIGCONT");

    expect(stops.map((stop) => [stop.file, stop.line, localsOf(stop).covered_cents])).toEqual(
      Array(20).fill([SHOP_BUG.file, SHOP_BUG.line, "0"]),
    );
    expect(new Set(stops.map(({ pid }) => pid))).toEqual(new Set(workers.map(({ pid }: Answer) => pid)));
  });
});
