import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { listTools } from "../../src/mcp/tools.js";
import { TOOLS } from "../../src/operations/catalogue.js";
import { AuditLog } from "../../src/toolkit/audit.js";
import { targetFields } from "../../src/toolkit/fields/target.js";
import { type Operation, operation } from "../../src/toolkit/operation.js";
import { readPolicy } from "../../src/toolkit/policy/file.js";
import { Gate } from "../../src/toolkit/policy/gate.js";
import { type CallOptions, Toolkit } from "../../src/toolkit/toolkit.js";
import { docker, dockerLack, image } from "../support/docker.js";
import { suiteFolder, testFolder } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { describeUnless } from "../support/requirements.js";
import { uniqueName } from "../support/services/shape.js";

const folder = suiteFolder();

const NAMES = [...new Set([...TOOLS.map(({ name }) => name), "dap_request", "probe"])];
const tool = (name: string) => TOOLS.find((each) => each.name === name) as Operation;

function saved(content: string | Buffer): string {
  const file = join(folder, crypto.randomUUID());
  writeFileSync(file, content);
  return file;
}

const policyOf = (content: string | Buffer) => readPolicy(saved(content), NAMES);

async function toolkitUnder(policy: string, settings = {}): Promise<Toolkit> {
  return new Toolkit({ source: folder, ...settings }, { policy: await policyOf(policy) });
}

async function outcome(toolkit: Toolkit, called: Operation, input = {}, options: CallOptions = {}): Promise<string> {
  const result = await toolkit.call(called, input, options);
  return result.ok ? "ok" : `${result.error.code}: ${result.error.message}`;
}

/** Does nothing, so its outcome is the policy's alone. */
const probe = operation({
  name: "probe",
  description: "",
  effect: "read",
  input: z.object({ ...targetFields, condition: z.string(), inject: z.boolean() }).partial(),
  output: z.object({}),
  run: async () => ({}),
});

describe("a policy file", () => {
  const sample = readFileSync(join(REPOSITORY, "test/guard/samples/policy.yaml"), "utf8");

  it("means the same as YAML, as JSON, and as Windows saves it", async () => {
    const policy = await policyOf(sample);
    expect(policy).toMatchObject({
      tools: { pause: { action: "deny" }, logs: { action: "allow", rate_limit: { calls: 10, seconds: 60 } } },
      effects: { execute: { action: "approve", reason: "This runs code in staging." } },
      targets: ["deployment/shop", "compose/api", "container/shop-*"],
    });
    const windows = `\uFEFF${sample.replaceAll("\n", "\r\n")}`;
    const forms = [JSON.stringify(parse(sample), null, "\t"), windows, Buffer.from(windows, "utf16le")];
    for (const form of forms) expect(await policyOf(form)).toEqual(policy);
  });

  it.each([
    ["allow: read\nnamespace: [a]", /:2: Unknown key "namespace"\. Did you mean "namespaces"\?/],
    ["tools:\n  evaluate: deny", /:2: tools: Unknown key "evaluate"\. Did you mean "debugpy_evaluate"\?/],
    ["tools:\n  debugpy_logs: {rate: 1/s}", /:2: tools\.debugpy_logs: Unknown key "rate"/],
    ["tools:\n  debugpy_logs: block", /tools\.debugpy_logs\.action: "block" is not one of allow, deny, approve/],
    ["tools:\n  debugpy_logs:", /tools\.debugpy_logs: /],
    ["tools:\n  debugpy_logs: {reason: too noisy}", /tools\.debugpy_logs: .*action/],
    ["tools:\n  debugpy_logs: {rate_limit: 10}", /such as 10\/minute/],
    ["allow: read\nallow: execute", /:2: Map keys must be unique/],
    ["targets: [api]", /"api" needs its kind/],
    ["targets:", /targets: .*array/],
    ["targets: [*]", /:1: /],
    ["allow: read\n---\nallow: execute", /several documents/],
    ["```yaml\nallow: read\n```", /:1: remove the Markdown fence/],
    ["allow:\u00A0read\ndefault: deny", /:1: the line has a no-break space/],
    ["# nothing yet", /it is empty/],
  ])("is refused, with the place and the cause: %j", async (content, message) => {
    await expect(policyOf(content)).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringMatching(message),
    });
  });

  it("in the manual is the one tested here", () => {
    expect(readFileSync(join(REPOSITORY, "docs/policy.md"), "utf8")).toContain(sample);
  });
});

describe("the ceiling", () => {
  it("counts the arguments that raise a call's effect", async () => {
    const [read, debug] = [await toolkitUnder("allow: read"), await toolkitUnder("allow: debug")];
    expect(await outcome(read, probe, { inject: true })).toBe("ok");
    expect(await outcome(read, probe, { condition: "x" })).toMatch(/^POLICY_DENIED: debugpy_probe with condition/);
    const executing = [
      ["set_breakpoint", { condition: "x" }],
      ["set_breakpoint", { log_message: "{x}" }],
      ["snapshot", { container: "pid/1", condition: "x" }],
      ["snapshot", { container: "pid/1", request: "GET /" }],
      ["snapshot", { container: "pid/1", replay: true }],
      ["evaluate", { misspelt: true }],
    ] as const;
    for (const [name, input] of executing) {
      expect(await outcome(debug, tool(name), input)).toMatch(/^POLICY_DENIED: .* has the effect execute/);
    }
  });

  it("decides which tools and arguments are listed, and what their annotations say", async () => {
    const listed = async (policy: string) =>
      Object.fromEntries(listTools(TOOLS, await toolkitUnder(policy)).map((each) => [each.name, each]));
    const [all, debug] = [await listed("allow: execute"), await listed("allow: debug")];
    expect(all.debugpy_snapshot?.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
    expect(all.debugpy_snapshot?.inputSchema.properties).toHaveProperty("request");
    expect(debug.debugpy_snapshot?.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: false });
    expect(debug.debugpy_snapshot?.inputSchema.properties).not.toHaveProperty("request");
    expect(debug).not.toHaveProperty("debugpy_evaluate");
    expect(Object.keys(await listed("default: deny\ntools: {debugpy_logs: allow}"))).toEqual(["debugpy_logs"]);
  });
});

describe("a rule", () => {
  it("denies with its reason, also where another operation would do the work", async () => {
    const denying = (name: string) => toolkitUnder(`tools: {debugpy_${name}: {action: deny, reason: Not today.}}`);
    const container = `pid/${process.pid}`;
    for (const [denied, called, input] of [
      ["attach", "session_start", { container }],
      ["breakpoint_plan", "snapshot", { container }],
      ["set_breakpoint", "attach", { container, apply_plan: true }],
    ] as const) {
      expect(await outcome(await denying(denied), tool(called), input)).toBe(
        `POLICY_DENIED: The policy denies debugpy_${denied}. Not today.`,
      );
    }
  });

  it("is needed, by name, for a tool that is opt-in", async () => {
    const raw = { ...probe, optIn: true };
    expect(await outcome(await toolkitUnder("default: allow"), raw)).toMatch(/^POLICY_DENIED/);
    expect(await outcome(await toolkitUnder("tools: {debugpy_probe: allow}"), raw)).toBe("ok");
  });

  it("lets a call through only once a person has seen its arguments and agreed", async () => {
    const toolkit = await toolkitUnder("effects: {execute: {action: approve, reason: It runs code.}}");
    const questions: string[] = [];
    const answering = (answer: boolean) => ({
      approve: async (question: string) => questions.push(question) > 0 && answer,
    });
    expect(await outcome(toolkit, probe, {}, answering(false))).toBe("ok");
    expect(await outcome(toolkit, probe, { condition: "x" })).toMatch(/^POLICY_DENIED: .*cannot ask/);
    expect(await outcome(toolkit, probe, { condition: "x" }, answering(false))).toMatch(
      /^POLICY_DENIED: .*not approved/,
    );
    expect(await outcome(toolkit, probe, { condition: "y" }, answering(true))).toBe("ok");
    expect(questions).toHaveLength(2);
    expect(questions[1]).toMatch(/^Allow debugpy_probe\? It runs code\.\n.*"condition": "y"/s);
  });

  it("limits the rate over a sliding window, and says how long to wait", async () => {
    let now = 0;
    const gate = new Gate(await policyOf("tools: {debugpy_logs: {rate_limit: 2/minute}}"), () => now);
    const waitAt = (time: number) => {
      now = time;
      return gate.pass({ tool: "logs", effect: "read" }, new Set(), undefined).then(
        () => 0,
        ({ code, details }) => code === "RATE_LIMITED" && details.retry_after_s,
      );
    };
    const waits = [];
    for (const time of [0, 30, 45, 60, 61, 90]) waits.push(await waitAt(time));
    expect(waits).toEqual([0, 0, 15, 0, 29, 0]);
  });

  it.each([
    ["allow: execute", true],
    ["allow: debug", false],
    ["effects: {execute: approve}", false],
    ["tools: {debugpy_evaluate: deny}", false],
    ["tools: {debugpy_evaluate: {rate_limit: 1/s}}", false],
  ])("opens the editor endpoint only where evaluating is free: %s", async (policy, isOpen) => {
    const asking = {
      ...probe,
      run: async (_: object, call: { allows(effect: "execute"): boolean }) => ({ isOpen: call.allows("execute") }),
    };
    expect(await (await toolkitUnder(policy)).call(asking, {})).toMatchObject({ isOpen });
  });
});

describe("the places that may be touched", () => {
  const contexts = ["staging", "production"].map((name) => ({
    name,
    context: { cluster: "c", namespace: `${name}-ns` },
  }));
  const clusters = [{ name: "c", cluster: { server: "https://127.0.0.1:1" } }];
  const kubeconfig = saved(JSON.stringify({ clusters, contexts, "current-context": "production" }));

  it("are matched in any of kubectl's spellings", async () => {
    const toolkit = await toolkitUnder("targets: [deploy/shop-*, -l app=shop, tcp/localhost:*]");
    for (const container of ["Deployments.apps/shop-api", "--selector=app=shop", "tcp/localhost:5678"]) {
      expect(await outcome(toolkit, probe, { container })).toBe("ok");
    }
    for (const container of ["deploy/bank", "sts/shop-api", "-l app", "pid/1", "tcp/localhost.example:5678"]) {
      expect(await outcome(toolkit, probe, { container })).toMatch(/^POLICY_DENIED: .* the target /);
    }
  });

  it("include the context and namespace that the kubeconfig supplies", async () => {
    const toolkit = await toolkitUnder("contexts: [staging]\nnamespaces: [staging-*]", { kubeconfig });
    const at = (input: object) => outcome(toolkit, probe, { container: "deploy/api", ...input });
    expect(await at({})).toContain("the context production");
    expect(await at({ context: "staging" })).toBe("ok");
    expect(await at({ context: "staging", namespace: "kube-system" })).toContain("the namespace kube-system");
    expect(await outcome(toolkit, tool("autodiscover_target"))).toContain("the context production");
    const everywhere = { context: "staging", all_namespaces: true };
    expect(await outcome(toolkit, tool("list_containers"), everywhere)).toContain("the namespace *");
  });

  it("include the folders that a call names as a checkout", async () => {
    symlinkSync(tmpdir(), join(folder, "way-out"));
    const toolkit = await toolkitUnder(`sources: [${REPOSITORY}/images]`);
    for (const source of [".", `${REPOSITORY}/images/shop`])
      expect(await outcome(toolkit, probe, { source })).toBe("ok");
    for (const source of ["/", "..", "way-out", `${REPOSITORY}/images-2`]) {
      expect(await outcome(toolkit, probe, { source })).toMatch(/^POLICY_DENIED/);
    }
    const mapped = { container: "pid/1", path_mappings: [{ local_root: "/etc", remote_root: "/app" }] };
    expect(await outcome(toolkit, tool("breakpoint_plan"), mapped)).toContain("the checkout /etc");
  });

  it("include a debugpy that is named by host and port alone", async () => {
    const toolkit = await toolkitUnder("targets: [compose/api]");
    expect(await outcome(toolkit, tool("session_start"), { host: "127.0.0.1", port: 1 })).toMatch(/^POLICY_DENIED/);
  });
});

describeUnless(dockerLack, "a container's id", () => {
  it("counts as its name, not as the text that was given", async () => {
    const name = uniqueName();
    const id = (await docker("create", `--name=${name}`, await image("no-python"), "true")).slice(0, 12);
    try {
      expect(await outcome(await toolkitUnder(`targets: [container/${name}]`), probe, { container: id })).toBe("ok");
      const byLook = await toolkitUnder(`targets: [container/${id.charAt(0)}*, compose/*]`);
      expect(await outcome(byLook, probe, { container: id })).toContain(`the target container/${name}`);
    } finally {
      await docker("rm", name);
    }
  });
});

describe("the audit log", () => {
  it("has a masked line for each call, allowed or not, even with --no-redact", async () => {
    const file = join(folder, "audit.jsonl");
    const guards = { policy: await policyOf("allow: debug"), audit: new AuditLog(file) };
    const toolkit = new Toolkit({ source: folder, redact: false }, guards);
    await toolkit.call(probe, { inject: true }, { client: "tests" });
    await toolkit.call(probe, { condition: "password == 'hunter2'" });
    const lines = readFileSync(file, "utf8").trimEnd().split("\n");
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      { client: "tests", tool: "debugpy_probe", effect: "read", arguments: { inject: true }, outcome: "ok" },
      { effect: "execute", arguments: { condition: "password == '[redacted]'" }, outcome: "POLICY_DENIED" },
    ]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  it("stops calls once it cannot be written", async () => {
    const logs = testFolder();
    const toolkit = new Toolkit({ source: folder }, { audit: new AuditLog(join(logs, "audit.jsonl")) });
    rmSync(logs, { recursive: true });
    expect(await outcome(toolkit, probe)).toMatch(/^FORBIDDEN: The audit log cannot be written/);
  });
});
