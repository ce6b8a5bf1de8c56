/** The commands whose right answer is much the same for any application. */
import { expect, it } from "vitest";
import { CONTAINER_PORT } from "../support/services/container.js";
import { onLoopback } from "../support/services/http.js";
import type { Application } from "./application.js";

export function itIsFound(app: Application, expected: { mappings: string[]; workers: number; health: string }): void {
  it("is listed, completed and described, with every mapping found", async () => {
    expect(await app.cli(["get"])).toMatch(new RegExp(`${app.target} .*likely +Up`));
    expect(await app.cli(["completion", "bash", "snapshot", app.target.slice(0, -2)])).toContain(app.target);
    expect(await app.cli(["doctor"])).toMatch(/checkout +ok .* has \d{3,} Python files\ndocker +ok/);
    const described = await app.cli(["describe", app.target]);
    for (const mapping of expected.mappings) expect(described).toContain(mapping);
    expect(described).toMatch(/Drift: +none found[\s\S]*Way in: +injector/);
    expect(described.match(/^ +\d+ +worker /gm)).toHaveLength(expected.workers);
  });

  it("is reached through a forwarded port", async () => {
    await using forward = await app.begin(["port-forward", app.target, `0:${CONTAINER_PORT}`]);
    const port = Number(/:(\d+) ->/.exec(await forward.until(/:\d+ ->/))?.[1]);
    expect((await onLoopback(port)(expected.health)).status).toBe(200);
  });
}

export function itIsLeftAsFound(app: Application, health: string): void {
  it("still answers, has no error of podbreak's in its log, needs no clean-up, and never tried to call out", async () => {
    expect(await app.cli(["cleanup", app.target])).toContain("Nothing needed removing.");
    expect((await app.send(health)).status).toBe(200);
    const ours = (await app.container.logs()).split("\n").filter((line) => /podbreak_agent|pydevd/.test(line));
    // The frames that wrap a request show in the service's own tracebacks, as middleware does.
    expect(ours.filter((line) => !line.includes("podbreak_agent/scope/"))).toEqual([]);
    expect(await app.attemptsToLeave()).toBe(0);
  });
}
