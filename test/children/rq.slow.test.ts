import { spawn } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { run } from "../support/command.js";
import { libraries } from "../support/libraries.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { JOBS, placeOf } from "../support/services/jobs.js";
import { freePort } from "../support/services/local.js";

const rq = libraries("rq");

describeUnless(rq.lack, "RQ, which forks for each job", () => {
  let redis: ReturnType<typeof spawn>;
  let url: string;
  const client = (code: string) =>
    run([rq.python, "-c", `import redis, rq\nr = redis.from_url('${url}')\nq = rq.Queue(connection=r)\n${code}`]);
  const enqueue = async (timeout = 180) => client(`print(q.enqueue('jobs.resize', 640, job_timeout=${timeout}).id)`);
  const outcomeOf = (id: string) => client(`print(q.fetch_job('${id.trim()}').return_value())`);
  const finished = (id: string, pid: number) =>
    expect.poll(() => outcomeOf(id), { timeout: 60_000 }).toContain(`(${pid}, 480)`);

  beforeAll(async () => {
    await rq.install();
    const port = await freePort();
    url = `redis://127.0.0.1:${port}`;
    const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""];
    redis = spawn(join(rq.folder, "bin/redis-server"), flags, { stdio: "ignore" });
    await vi.waitFor(() => client("r.ping()"), { timeout: 60_000 });
  });
  afterAll(() => void redis?.kill());

  it.each([["worker"], ["worker-pool", "--num-workers", "2"]])(
    "has its jobs reached under `rq %s`",
    async (...words) => {
      await client("r.flushall()");
      const command = ["python", join(rq.folder, "bin/rq"), ...words, "--url", url];
      await using service = await startLocal({ app: { ...JOBS, command, workers: 0 }, python: rq.python });
      await expect.poll(() => service.logs(), { timeout: 60_000 }).toContain("Listening on");
      await using mcp = await Mcp.on(service);
      const probe = async (tool: string, input: object) => {
        const { probe_id } = await mcp.call(tool, { container: service.target, wait: false, ...input });
        return { job: await enqueue(), ...(await mcp.call(tool, { probe_id })) };
      };

      const { job, snapshots } = await probe("snapshot", { at: [placeOf("job")] });
      expect(localsOf(snapshots[0]).height).toBe("480");
      await finished(job, snapshots[0].pid);
      expect((await probe("record", { at: "resize" })).recording.calls).toMatchObject([{ function: "resize" }]);

      await mcp.call("attach", { container: service.target, breakpoints: [placeOf("job")] });
      const short = await enqueue(8);
      const stop = await mcp.stop();
      await finished(short, stop.pid);
      expect((await mcp.call("session_status")).notes.join()).toContain("RQ's time limit");
    },
  );
});
