import { setTimeout as delay } from "node:timers/promises";
import { docker } from "../../test/support/docker.js";
import { type Answer, Mcp } from "../../test/support/mcp.js";
import { about, podbreakJson, start } from "../../test/support/podbreak.js";
import { APPS, SHOP_BUG } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import type { Service } from "../../test/support/services/shape.js";
import { ROUNDS, type Row, Samples } from "../report.js";

const BREAK = `${SHOP_BUG.file}:${SHOP_BUG.line}`;
const PROMISES = {
  "a held request is answered after podbreak is killed": 2,
  "a held request is answered after the stream goes silent": 15,
  "a replaced worker has the breakpoints after it answers": 3,
  "a restarted container has the breakpoints after it answers": 3,
  "a bad target is refused": 5,
};
type Promised = keyof typeof PROMISES;

/** What podbreak promises to do in time. These are the worst of all rounds, in seconds. */
export async function deadlines(): Promise<Row[]> {
  const samples = new Samples();
  const time = (name: Promised, work: () => Promise<unknown>) => samples.time(name, work);
  await using service = await startContainer({ app: { ...APPS.shop, workers: 1 }, args: ["--workers", "1"] });

  for (let round = 0; round < Math.min(ROUNDS, 3); round++) {
    for (const signal of ["SIGKILL", "SIGSTOP"] as const) {
      await using prompt = await start(["attach", ...about(service), "-b", BREAK]);
      await prompt.until(/Breakpoint 1/);
      const reply = service.get("/orders/2");
      await prompt.until(/Locals/);
      prompt.child.kill(signal);
      await time(
        `a held request is answered after ${signal === "SIGKILL" ? "podbreak is killed" : "the stream goes silent"}`,
        () => reply,
      );
    }

    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", { file: SHOP_BUG.file, line: SHOP_BUG.line });
    const old = await workerPid(service);
    await service.exec("python", "-c", `import os; os.kill(${old}, 15)`);
    while ((await workerPid(service)) === old) await delay(20);
    await time("a replaced worker has the breakpoints after it answers", () => joined(mcp, service));
    await docker("restart", "--time", "0", service.name);
    await service.ready();
    await time("a restarted container has the breakpoints after it answers", () => joined(mcp, service));
  }

  const idle = { ...APPS.stdlib, command: ["sleep", "infinity"], workers: 0 };
  await using noPython = await startContainer({ app: idle, image: "no-python" });
  await using oldPython = await startContainer({ app: APPS.stdlib, image: "python3.8" });
  await using closed = await startContainer({
    app: APPS.gunicornSync,
    user: "0:0",
    caps: "default",
    args: ["--user", "1000"],
  });
  for (const target of [noPython.target, oldPython.target, closed.target, "no-such-container"]) {
    await time("a bad target is refused", async () => {
      if ((await podbreakJson(["attach", target, "--no-allow-helper"])).ok)
        throw new Error(`${target} was not refused.`);
    });
  }
  return Object.entries(PROMISES).map(([name, under]) => ({
    measure: `s until ${name}`,
    detail: "",
    value: samples.worst(name) / 1000,
    goal: { under },
  }));
}

/** The pid of the first worker to answer. */
async function workerPid(service: Service): Promise<number> {
  for (;;) {
    const reply = await service.get("/health").catch(() => undefined);
    if (reply) return Number(reply.headers["x-worker-pid"]);
    await delay(20);
  }
}

async function joined(mcp: Mcp, service: Service): Promise<void> {
  const pid = await workerPid(service);
  while (!(await mcp.call("session_status")).workers.some((worker: Answer) => worker.pid === pid)) await delay(20);
}
