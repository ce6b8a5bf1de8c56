import { readFileSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, type ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { MAX_CLIENTS, MAX_REQUEST_BYTES } from "../../src/mcp/http/clients.js";
import { suiteFolder, testFolder } from "../support/folders.js";
import type { Answer } from "../support/mcp.js";
import { podbreak, type Running, start } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";

const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "tests", version: "0" } },
});

interface Served {
  running: Running;
  url: string;
  authorization: string;
}

async function serve(...flags: string[]): Promise<Served> {
  const running = await start(["mcp", "--http", "0", ...flags], { env: { PODBREAK_TOKEN: undefined } });
  const said = await running.until(/\/mcp\n/, "stderr");
  return { running, url: /http:\S+/.exec(said)?.[0] ?? "", authorization: /Bearer \S+/.exec(said)?.[0] ?? "" };
}

async function connect({ url, authorization }: Served, answer?: () => ElicitResult) {
  const client = new Client({ name: "tests", version: "0" }, { capabilities: answer ? { elicitation: {} } : {} });
  if (answer) client.setRequestHandler(ElicitRequestSchema, answer);
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization } } }),
  );
  const call = async (name: string, input = {}, options = {}): Promise<Answer> =>
    (await client.callTool({ name: `debugpy_${name}`, arguments: input }, undefined, options)).structuredContent;
  return { call, [Symbol.asyncDispose]: () => client.close() };
}

describe("MCP over HTTP", () => {
  const folder = suiteFolder();
  let served: Served;
  beforeAll(async () => {
    writeFileSync(join(folder, "policy.yaml"), "tools: {debugpy_threads: approve}");
    served = await serve("--policy", join(folder, "policy.yaml"), "--allowed-host", "podbreak.example");
  });
  afterAll(async () => {
    served.running.child.kill("SIGTERM");
    await served.running.exited;
  });

  function post(headers: Record<string, string>, body = INITIALIZE): Promise<IncomingMessage> {
    const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    return new Promise((resolve, reject) => {
      const sent = request(served.url, { method: "POST", headers: { ...usual, ...headers } }, (reply) =>
        resolve(reply.resume()),
      );
      sent.on("error", reject).end(body);
    });
  }
  const statusWith = async (headers: Record<string, string>, body?: string) =>
    (await post({ authorization: served.authorization, ...headers }, body)).statusCode;

  it("listens on loopback, and refuses a missing or wrong token", async () => {
    expect(served.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    expect(await post({})).toMatchObject({ statusCode: 401, headers: { "www-authenticate": "Bearer" } });
    expect(await statusWith({ authorization: `${served.authorization}x` })).toBe(401);
    expect(await statusWith({ authorization: "Bearer " })).toBe(401);
    expect(await statusWith({})).toBe(200);
  });

  it("refuses a foreign Origin or Host, even with the token", async () => {
    for (const origin of ["https://elsewhere.example", "http://127.0.0.1:1", "null"]) {
      expect(await statusWith({ origin })).toBe(403);
    }
    expect(await statusWith({ host: "rebound.example", origin: "http://rebound.example" })).toBe(403);
    expect(await statusWith({ origin: new URL(served.url).origin })).toBe(200);
    expect(await statusWith({ host: "podbreak.example:443" })).toBe(200);
  });

  it("refuses a body that is malformed or too large, and goes on", async () => {
    expect(await statusWith({}, "{")).toBe(400);
    expect(await statusWith({ "content-length": `${MAX_REQUEST_BYTES + 1}`, connection: "close" }, "{")).toBe(413);
    expect(await statusWith({})).toBe(200);
  });

  it("makes room for new clients by forgetting those that left without a word", async () => {
    const session = String((await post({ authorization: served.authorization })).headers["mcp-session-id"]);
    const ping = () => statusWith({ "mcp-session-id": session }, '{"jsonrpc":"2.0","id":2,"method":"ping"}');
    expect(await ping()).toBe(200);
    for (let count = 0; count < MAX_CLIENTS; count++) expect(await statusWith({})).toBe(200);
    expect(await ping()).toBe(404);
  });

  it("asks for approval through the client, and denies if the client cannot ask", async () => {
    const outcomeOf = async (answer?: ElicitResult) => {
      await using client = await connect(served, answer && (() => answer));
      return (await client.call("threads")).error.code;
    };
    expect(await outcomeOf()).toBe("POLICY_DENIED");
    expect(await outcomeOf({ action: "decline" })).toBe("POLICY_DENIED");
    expect(await outcomeOf({ action: "accept", content: { approve: false } })).toBe("POLICY_DENIED");
    expect(await outcomeOf({ action: "accept", content: { approve: true } })).toBe("NO_SESSION");
  });

  it("does not start with a weak token", async () => {
    const { status, stderr } = await podbreak(["mcp", "--http", "0"], { env: { PODBREAK_TOKEN: "" } });
    expect([status, stderr]).toEqual([2, expect.stringContaining("at least 16")]);
  });
});

const python = anyPython();

describeUnless(python.lack, "a debug session over HTTP", () => {
  it("outlives its client, reports progress, lets a wait be cancelled, and expires when idle", async () => {
    await using service = await startLocal({ app: APPS.stdlib, python: python.path });
    const audit = join(testFolder(), "audit.jsonl");
    const served = await serve("--source", service.source, "--idle-timeout", "4", "--audit-log", audit);
    await using _ = served.running;
    await using second = await connect(served);
    {
      await using first = await connect(served);
      expect(await first.call("attach", { container: service.target })).toMatchObject({ ok: true });
    }

    // Two reports take longer than the idle time, so a call under way keeps its session.
    const cancel = new AbortController();
    const onprogress = ({ progress }: { progress: number }) => progress >= 2 && cancel.abort();
    await expect(
      second.call("wait_for_stop", { timeout_s: 50 }, { signal: cancel.signal, onprogress }),
    ).rejects.toThrow();
    expect(await second.call("session_status")).toMatchObject({ connected: true });
    await vi.waitFor(() => expect(readFileSync(audit, "utf8")).toMatch(/wait_for_stop.*"outcome":"TIMEOUT"/), 30_000);

    const isAttached = async () => (await second.call("status", { container: service.target })).debugpy_listening;
    await vi.waitFor(async () => expect(await isAttached()).toBe(false), { timeout: 60_000, interval: 500 });
    expect((await second.call("threads")).error.message).toContain("ended after 4 s without a call");
    expect((await service.get("/sync/1")).status).toBe(200);
  });
});
