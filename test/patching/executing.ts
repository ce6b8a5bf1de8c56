import { expect } from "vitest";
import type { Answer, Mcp } from "../support/mcp.js";
import type { Service } from "../support/service.js";
import { answersOf } from "./checkout.js";

/** For two workers of `on_fastapi`. */
export async function expectExec(mcp: Mcp, service: Service): Promise<void> {
  const exec = async (code: string, timeout_s?: number): Promise<Answer[]> =>
    (await mcp.call("exec", { container: service.target, code, timeout_s })).results;
  const both = (answer: object) => [answer, answer];

  const results = await exec("print('aside')\nos.getpid()");
  expect(results).toHaveLength(2);
  for (const { pid, result, output } of results) expect([result, output]).toEqual([String(pid), "aside\n"]);
  const awaiting = "await asyncio.sleep(0.01); print('aside'); threading.current_thread().name";
  expect(await exec(awaiting)).toMatchObject(both({ result: "'MainThread'", output: "aside\n" }));
  for (const endless of ["while True: pass", "await asyncio.sleep(60)", "await asyncio.sleep(0)\nwhile True: pass"])
    expect(await exec(endless, 0.3)).toMatchObject(both({ error: expect.stringContaining("was interrupted") }));
  expect(await exec("pricing.RATE = 4")).toMatchObject(both({ result: null }));
  expect((await answersOf(service)).rated).toBe(4);
  await exec("pricing.RATE = 2; threading.current_thread()");
  expect(await exec("'Dummy' in str(threading.enumerate())")).toMatchObject(both({ result: "False" }));
  expect(await service.logs()).not.toMatch(/aside|Traceback|never awaited/);
}
