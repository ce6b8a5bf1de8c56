import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { requestInLine } from "../../src/plan/log/requests.js";
import { folderWith, testFolder } from "../support/folders.js";
import { answerOf, casesOf, planOf, SAMPLES } from "./planning.js";

const sample = (name: string) => [...casesOf("corpus"), ...casesOf("formats")].find((each) => each.name === name);
const APP = `from fastapi import Depends, FastAPI

app = FastAPI()


def user(token):
    return USERS[token]


@app.middleware("http")
async def timing(request, call_next):
    return await call_next(request)


@app.get("/orders/{id}")
def order(id, who=Depends(user)):
    return total(id)


def total(id):
    return 1 / id
`;
const frame = (line: number, name: string) =>
  `  File "/app/main.py", line ${line}, in ${name}\n    ${APP.split("\n")[line - 1].trim()}\n`;
const FRAMES = frame(12, "timing") + frame(17, "order") + frame(21, "total");
const TRACE = `Traceback (most recent call last):\n${FRAMES}ZeroDivisionError: division by zero\n`;
const access = (path: string, status: number) =>
  `10.0.0.1 - - [02/Jan/2027:03:04:05 +0000] "GET ${path} HTTP/1.1" ${status} 0\n`;
const app = (text = APP) => folderWith({ "main.py": text });

describe("failures", () => {
  it("are grouped by cause, with their count and last time, the latest first", async () => {
    const { root, text } = sample("timestamps_latest_of_many");
    expect((await planOf(root, text)).failures).toMatchObject([
      { count: 1, endpoint: "GET /api/v1/products/chair/rating" },
      { count: 3, endpoint: "GET /api/v1/orders/7", last_seen: "2026-12-25T05:24:26.133230291Z" },
    ]);
  });

  it("are counted, and keep their request, through a long log", async () => {
    const log = Array.from({ length: 1000 }, (_, id) => TRACE + access(`/orders/${id}`, 500) + access("/", 200)).join(
      "",
    );
    expect((await planOf(app(), log)).failures).toMatchObject([{ count: 1000, endpoint: "GET /orders/999" }]);
  });

  it("name the task that led to them", async () => {
    const { root, text } = sample("celery_raised");
    const { failures, targets } = await planOf(root, text);
    expect([failures[0].task, targets[1].breakpoint_kind]).toEqual(["courses.tasks.enrol", "worker"]);
  });

  it("are ordered by the runtime's time where one pod's log follows another's", async () => {
    const pod = (name, second, line) => `[pod/${name}/app] 2027-01-02T03:04:0${second}.000000000Z ${line}`;
    const log = pod("a", 9, access("/orders/1", 500)) + pod("b", 1, access("/other", 500));
    expect((await planOf(app(), log)).inferred_endpoint).toBe("GET /orders/1");
  });

  it("keep their traceback when a buffered access line comes much later", async () => {
    const { places, endpoint } = await answerOf(app(), TRACE + access("/", 200).repeat(80) + access("/orders/0", 500));
    expect([places[0], endpoint]).toEqual(["main.py:21", "GET /orders/0"]);
  });

  it.each([
    ["a failing health check", access("/healthz", 503)],
    [
      "a request that the service made",
      'HTTP Request: GET http://other/orders/1 "HTTP/1.1 500 Internal Server Error"\n',
    ],
    ["a response of 500 bytes", '"GET /orders/1 HTTP/1.1" 200 500\n'],
    ["a printed stack", `starting\nStack (most recent call last):\n${FRAMES}Done\n`],
    ["Ctrl-C", `Traceback (most recent call last):\n${FRAMES}KeyboardInterrupt\n`],
  ])("do not include %s", async (_, log) => {
    expect((await planOf(app(), log)).failures).toEqual([]);
  });
});

describe("targets", () => {
  it("are the deepest frame, then its callers by their part", async () => {
    const { targets } = await planOf(app(), TRACE);
    expect(targets.map(({ line, breakpoint_kind }) => `${line} ${breakpoint_kind}`)).toEqual([
      "21 exception",
      "17 route",
      "12 middleware",
    ]);
    expect(targets[0]).toMatchObject({
      file_hint: "main.py",
      function: "total",
      statement: "return 1 / id",
      remote_file: "/app/main.py",
      confidence: "high",
    });
  });

  it("are the handler and its dependencies when there is no traceback", async () => {
    const { targets } = await planOf(app(), access("/orders/0", 500));
    expect(targets.map(({ line, breakpoint_kind }) => `${line} ${breakpoint_kind}`)).toEqual([
      "17 route",
      "7 dependency",
    ]);
  });

  it("are the busiest routes and the entry point, at low confidence, when nothing failed", async () => {
    const { targets, notes } = await planOf(app(), access("/orders/1", 200), [["uvicorn", "main:app"]]);
    expect(targets).toMatchObject([
      { line: 17, confidence: "low" },
      { line: 3, breakpoint_kind: "startup", confidence: "low" },
    ]);
    expect(notes).toEqual(["The log shows no failure."]);
  });

  it("are the entry point when the server could not boot and printed no traceback", async () => {
    const log = 'ERROR:    Error loading ASGI app. Attribute "api" not found in module "main".\n';
    expect(await planOf(app(), log, [["uvicorn", "main:api"]])).toMatchObject({
      failures: [{ kind: "boot" }],
      targets: [{ line: 3 }],
    });
  });

  it("follow the quoted line when the checkout has moved on, with a warning", async () => {
    const { targets, notes } = await planOf(app("import os\n".repeat(5) + APP), TRACE);
    expect(targets[0].line).toBe(26);
    expect(notes[0]).toContain("differs");
  });

  it("have the log's own paths when there is no checkout", async () => {
    expect((await planOf(testFolder(), TRACE)).targets[0]).toMatchObject({
      file: "/app/main.py",
      line: 21,
      statement: "return 1 / id",
    });
  });

  it("are never a library's frame, even one whose file has a namesake in the checkout", async () => {
    const log = TRACE.replaceAll("/app/", "/usr/lib/python3.12/site-packages/uvicorn/");
    expect((await planOf(app(), log)).targets.map(({ breakpoint_kind }) => breakpoint_kind)).toEqual(["startup"]);
  });

  it("are in the service that logged the failing request, in a monorepo", async () => {
    const root = folderWith({ "billing/main.py": APP, "dispatch/main.py": APP });
    expect((await answerOf(root, `shop-dispatch-2  | ${access("/orders/0", 500)}`)).places[0]).toBe(
      "dispatch/main.py:17",
    );
  });

  it("are in the build context, and not in a folder whose name only starts like it", async () => {
    const root = folderWith({ "api-gateway/main.py": APP, "api/src/main.py": APP });
    const { targets } = await planOf(root, access("/orders/0", 500), [], [], join(root, "api"));
    expect(targets[0].file_hint).toBe("api/src/main.py");
  });

  it("are found beside files that do not parse or are not UTF-8", async () => {
    const root = folderWith({
      "main.py": APP,
      "bad.py": '@app.get("/orders\ndef (:\n',
      "old.py": Buffer.from('@app.get("/")\n\xff\xfe\0', "latin1"),
    });
    expect((await answerOf(root, access("/orders/0", 500))).places[0]).toBe("main.py:17");
  });
});

describe("reading", () => {
  it("finds the deepest frame of a traceback that is cut off at its end", async () => {
    const { targets } = await planOf(app(), `Traceback (most recent call last):\n${FRAMES}`);
    expect(targets[0]).toMatchObject({ line: 21, confidence: "medium" });
  });

  it("joins a JSON line that Docker stamped again after each 16 KiB", async () => {
    const record = JSON.stringify({ padding: "x".repeat(16_300), exc_info: TRACE });
    const log = record.replace(/.{1,16384}/g, "2027-01-02T03:04:05.000000000Z $&");
    expect((await answerOf(app(), log)).places[0]).toBe("main.py:21");
  });

  it("reads OpenTelemetry's wire format", async () => {
    const attributes = Object.entries({
      "exception.stacktrace": TRACE,
      "url.path": "/orders/0",
      "http.request.method": "GET",
    });
    const log = JSON.stringify({
      attributes: attributes.map(([key, stringValue]) => ({ key, value: { stringValue } })),
    });
    expect(await answerOf(app(), log)).toMatchObject({
      endpoint: "GET /orders/0",
      places: ["main.py:21", "main.py:17", "main.py:12"],
    });
  });

  it("reads a box of rich's that starts in its middle", async () => {
    const { root, text } = sample("rich_box");
    expect((await answerOf(root, text.split("\n").slice(22).join("\n"))).places[0]).toBe(
      "src/meterd/billing/tariff_calculations.py:9",
    );
  });

  it("joins a URL that rich wrapped", async () => {
    const lines = ["[01/02/27 03:04:05] ERROR    GET             server.py:14", "/orders/0123456", "789 failed"];
    expect((await answerOf(app(), lines.join(`\n${" ".repeat(29)}`))).endpoint).toBe("GET /orders/0123456789");
  });

  it("reads a log with no-break spaces, and a JSON record with text after it", async () => {
    const record = JSON.stringify({ exc_info: TRACE });
    for (const log of [TRACE.replaceAll(" ", "\u00a0"), `${record} \0`]) {
      expect((await planOf(app(), log)).failures[0].summary).toBe("ZeroDivisionError: division by zero");
    }
  });

  it("cuts a line over 1 MiB with a note, and reads on", async () => {
    const { notes, targets } = await planOf(app(), `${"x".repeat(3 << 20)}\n${TRACE}`);
    expect([notes, targets[0].line]).toEqual([["1 log line was cut at 1 MiB."], 21]);
  });

  it("says that an empty log is empty", async () => {
    expect((await planOf(join(SAMPLES, "corpus/apps/shopapi"), "")).notes).toEqual(["The log is empty."]);
  });

  it.each([
    "[pid: 7|app: 0|req: 1/1] 10.0.0.1 () {24 vars} GET /a => generated 200 bytes in 404 msecs (HTTP/1.1 500) 2 headers",
    '10.0.0.1:5 - - "GET /a 1.1" 500 21',
    "GET /a -> 500 in 3 ms",
    "request done GET /a 200ms status=500",
    "500 GET /a (10.0.0.1) 1.2ms",
  ])("finds the request in %s", (line) => {
    expect(requestInLine(line)).toEqual({ method: "GET", path: "/a", status: 500 });
  });
});
