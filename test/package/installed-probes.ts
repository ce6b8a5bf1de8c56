/** What an installed podbreak must do to the sample shop, beyond stopping in it. */
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect } from "vitest";
import { TestEditor } from "../editor/client.js";
import type { Answer } from "../support/mcp.js";
import { Running } from "../support/podbreak.js";
import { type Service, SHOP_BUG } from "../support/service.js";

export interface Installed {
  program: string;
  /** A copy of the shop, to edit. */
  cwd: string;
  env: Record<string, string>;
}

const FAILING = `GET ${SHOP_BUG.path}`;
const PLACE = `pricing.py:${SHOP_BUG.line}`;
/** Grows a list and computes, on a thread that ends when the list is dropped. */
const LEAK = `
import threading, time
def leak(store=shop.store, time=time):
    while (kept := getattr(store, "kept", None)) is not None:
        kept.append([shop.pricing.total_cents(store.ORDERS[1]) for _ in range(500)][0])
        time.sleep(0.002)
shop.store.kept = []
threading.Thread(target=leak, daemon=True).start()`;

function mend(cwd: string): Disposable {
  const file = join(cwd, "shop/pricing.py");
  const original = readFileSync(file, "utf8");
  writeFileSync(file, original.replace("/ covered_cents, 1)", "/ covered_cents, 1) if covered_cents else 0"));
  return { [Symbol.dispose]: () => writeFileSync(file, original) };
}

export async function runsProbeCommands({ program, cwd, env }: Installed, service: Service): Promise<void> {
  const { target } = service;
  const start = (...args: string[]) => new Running(spawn(program, args, { cwd, env }));
  async function output(...args: string[]): Promise<string> {
    const running = start(...args);
    running.child.stdin.end();
    expect(await running.exited, running.stderr).toBe(0);
    return running.stdout;
  }
  const written = (name: string) => readFileSync(join(cwd, name), "utf8");

  const failure = await output("snapshot", target, "--status", "5xx", "--request", FAILING, "--eval", "len(items)");
  expect(failure).toMatch(/ZeroDivisionError[\s\S]*covered_cents += 0[\s\S]*len\(items\) = 2/);

  const recorded = await output("record", target, "--request", FAILING, "--save", "order.json", "--html", "a.html");
  expect(recorded).toMatch(new RegExp(`raised .*${PLACE} .*ZeroDivisionError`));
  expect(await output("view", "order.json", "--history", "covered_cents")).toContain("covered_cents = 0");
  await output("view", "order.json", "--html", "b.html");
  for (const page of ["a.html", "b.html"]) expect(written(page)).toMatch(/<script[\s\S]*addEventListener/);
  {
    await using prompt = start("view", "order.json");
    prompt.type("continue");
    prompt.type("p coupon.code");
    await prompt.until(/^'BOOKS5'$/m);
    await using endpoint = start("view", "order.json", "--listen", "0");
    const port = Number(/(\d+)\. Ctrl/.exec(await endpoint.until(/Listening.*Ctrl/))?.[1]);
    await using editor = await TestEditor.connect(port, {});
    await editor.event("stopped");
    expect((await editor.ask("stackTrace", { threadId: 1 })).stackFrames[0].name).toBe("get_order");
  }

  expect(await output("stacks", target, "--native", "--all")).toMatch(/Healthy[\s\S]*libpython3\.12/);
  expect(await output("exec", target, LEAK)).toContain("All 2 workers");
  expect(await output("profile", target, "--duration", "4", "--save", "slow.svg")).toMatch(/% .*shop\/pricing\.py/);
  expect(written("slow.svg")).toContain("total_cents");
  expect(await output("heap", target, "--duration", "3")).toMatch(/^shop\.store\.kept grew/);
  await output("exec", target, "del shop.store.kept");

  await using patch = start("patch", target, "--watch", "--resend");
  await patch.until(/Armed/, "stderr");
  await service.get(SHOP_BUG.path);
  await patch.until(/Each save is applied/, "stderr");
  using _ = mend(cwd);
  await patch.until(/500 → 200/);
  patch.child.kill("SIGINT");
  await patch.exited;
  expect((await service.get(SHOP_BUG.path)).status).toBe(500);
}

export async function runsProbeTools({ program, cwd, env }: Installed, service: Service): Promise<void> {
  const client = new Client({ name: "podbreak-tests", version: "0" });
  await client.connect(new StdioClientTransport({ command: program, args: ["mcp"], cwd, env }));
  await using _closing = { [Symbol.asyncDispose]: () => client.close() };
  await client.listTools();
  async function call(name: string, input: object): Promise<Answer> {
    const { structuredContent } = await client.callTool({ name: `debugpy_${name}`, arguments: { ...input } });
    expect(structuredContent, JSON.stringify(structuredContent)).toMatchObject({ ok: true });
    return structuredContent;
  }
  const container = service.target;

  const { recording } = await call("record", { container, request: FAILING });
  const { history } = await call("recording", { recording_id: recording.id, history: "covered_cents" });
  expect(history).toMatchObject([{ value: "0" }]);
  expect((await call("exec", { container, code: "len(shop.store.ORDERS)" })).results[1].result).toBe("8");
  expect((await call("profile", { container, duration_s: 1 })).workers).toHaveLength(2);
  expect((await call("heap", { container, duration_s: 1 })).workers).toHaveLength(2);
  using _ = mend(cwd);
  expect((await call("patch", { container, resend: recording.request.id })).response.status).toBe(200);
  await call("patch", { container, revert: true });
  expect((await service.get(SHOP_BUG.path)).status).toBe(500);
}
