import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { fixture, lineOf, type Service, startContainer } from "../support/service.js";

const folder = fixture("gevent-routes");
const file = join(folder, "routes.py");
const at = (mark: string) => ({ file, line: lineOf(file, `# mark: ${mark}`) });
const app = { folder, command: "gunicorn routes:app --bind {host}:{port} -k gevent".split(" "), workers: 1 };

for (const [version, image] of [["3.12", "servers"] as const, ["3.11", "old-servers"] as const]) {
  describeUnless(dockerLack, `greenlets on Python ${version}`, () => {
    let service: Service;
    beforeAll(async () => {
      service = await startContainer({ app, image });
    });
    afterAll(() => service?.stop());

    it("a step goes over a line that waits, while other greenlets run", async () => {
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", at("wait"));
      const pending = service.get("/wait");
      await mcp.stop();
      await mcp.call("step_over");
      expect(await mcp.call("wait_for_stop", { timeout_s: 15 })).toMatchObject({ stop: at("waited") });
      await mcp.call("continue");
      expect((await pending).body).toBe("waited");
    });

    it("a breakpoint hits in a loop that is older than the attach", async () => {
      await using mcp = await Mcp.attached(service);
      await mcp.call("set_breakpoint", at("loop"));
      expect(await mcp.call("wait_for_stop", { timeout_s: 15 })).toMatchObject({ stop: at("loop") });
    });

    it("a snapshot is taken in that loop", async () => {
      await using mcp = await Mcp.on(service);
      const input = { container: service.target, at: [`${file}:${at("loop").line}`], timeout_s: 15 };
      expect(localsOf((await mcp.call("snapshot", input)).snapshots[0]).turn).toMatch(/^\d+$/);
    });

    it("stacks show the greenlets that wait", async () => {
      await using mcp = await Mcp.on(service);
      expect(JSON.stringify(await mcp.call("stacks", { container: service.target }))).toContain('"consume"');
    });
  });
}
