import { describe, expect, it } from "vitest";
import type { Instance } from "../../src/runtime/instance.js";
import { readEnough } from "../../src/toolkit/plan-logs.js";
import { folderWith, testFolder } from "../support/folders.js";
import { podbreak } from "../support/podbreak.js";
import { planOf } from "./planning.js";

const APP = `app = Flask(__name__)


@app.get("/orders/<int:id>")
def order(id):
    return total(id)


@app.get("/users/<name>")
def user(name):
    return total(len(name))


def total(id):
    cents = 100
    return cents / id
`;
const frame = (file: string, line: number, name: string, source?: string) =>
  `  File "${file}", line ${line}, in ${name}\n${source ? `    ${source}\n` : ""}`;
const ORDER = frame("/app/app.py", 6, "order", "return total(id)");
const TOTAL = frame("/app/app.py", 16, "total", "return cents / id");
const HEADER = "Traceback (most recent call last):\n";
const trace = (...frames: string[]) => `${HEADER}${frames.join("")}ZeroDivisionError: division by zero\n`;
const access = (path: string, status = 500) => `10.0.0.1 - - "GET ${path} HTTP/1.1" ${status} 0\n`;
const app = (text = APP, others = {}) => folderWith({ "app.py": text, ...others });

describe("a frame that differs from the checkout", () => {
  it.each([
    [
      "its function moved, and another has the same line in its place",
      APP.replace("def total", "def share(id):\n    cents = 1\n    return cents / id\n\n\ndef total"),
      TOTAL,
      21,
      "high",
      "differs",
    ],
    [
      "its line was edited",
      APP.replace("    return cents / id", "    log(id)\n    return cents / (id or 1)"),
      TOTAL,
      17,
      "medium",
      "most like it",
    ],
    ["its function was renamed", APP.replace("def total", "def share"), TOTAL, 16, "medium", "not in total"],
    [
      "its function was rewritten",
      APP.replace("return cents / id", "raise NotImplementedError"),
      TOTAL,
      16,
      "low",
      "a guess",
    ],
    [
      "no source is quoted, and the line is another function's",
      APP,
      frame("/app/app.py", 11, "total"),
      15,
      "low",
      "a guess",
    ],
  ])("is moved or doubted, with the reason, when %s", async (_, text, last, line, confidence, reason) => {
    const { targets, notes } = await planOf(app(text), trace(ORDER, last));
    expect([targets[0], notes.join()]).toMatchObject([{ line, confidence }, expect.stringContaining(reason)]);
  });

  it("leaves its caller in doubt when the checkout lacks its file", async () => {
    const { targets, notes } = await planOf(app(), trace(ORDER, frame("/app/tax.py", 3, "rate", "return 1 / n")));
    expect([targets[0], notes.join()]).toMatchObject([
      { line: 6, confidence: "medium" },
      expect.stringContaining("/app/tax.py:3"),
    ]);
  });
});

describe("a library outside site-packages is no target", () => {
  const flask = (folder: string) => frame(`${folder}flask/app.py`, 6, "dispatch_request", "return view(**args)");

  it.each(["/opt/deps/", "/app/", "/var/task/", ""])("in %j, with or without a checkout", async (folder) => {
    for (const root of [app(), testFolder()]) {
      const { targets } = await planOf(root, trace(flask(folder), TOTAL, flask(folder)));
      expect(targets.map(({ remote_file }) => remote_file)).toEqual(["/app/app.py"]);
    }
  });

  it("although a file of the checkout has its name and its function's", async () => {
    const { targets } = await planOf(app(), trace(ORDER, frame("/usr/share/sums/app.py", 90, "total", "raise Empty")));
    expect(targets.map(({ line }) => line)).toEqual([6]);
  });

  it("although only the checkout's imports show it to be one", async () => {
    const { targets } = await planOf(
      app(`import sums\n${APP}`),
      trace(frame("/usr/share/sums/core.py", 9, "add", "raise Empty")),
    );
    expect(targets.map(({ breakpoint_kind }) => breakpoint_kind)).toEqual(["startup"]);
  });

  it.each([
    ["lib", { "lib/sums-1.0.dist-info/RECORD": "" }],
    ["vendor", {}],
  ])("although the checkout has a copy of it in %s", async (folder, others) => {
    const root = app(APP, { [`${folder}/sums/core.py`]: "def add():\n    raise Empty\n", ...others });
    const { targets } = await planOf(root, trace(ORDER, frame(`/app/${folder}/sums/core.py`, 2, "add", "raise Empty")));
    expect(targets).toMatchObject([{ line: 6, confidence: "high" }]);
  });
});

describe("a log with frames never counts as having no failure, or no traceback", () => {
  it.each([
    ["pytest's frames", "app.py:16: in total\n    return cents / id\n", "could not be read"],
    [
      "frames that were wrapped",
      `${HEADER}  File\n"/app/app.py", line 16,\nin total\nKeyError: 1\n`,
      "could not be read",
    ],
    [
      "frames of an unknown structure",
      '{"trace":{"frames":[{"filename":"app.py","lineno":16}]}}\n',
      "could not be read",
    ],
    ["only a traceback's last line", "ZeroDivisionError: division by zero\n", "start is not in the log"],
    ["only frames, in a message", `Hello,\nsince\nMonday\nI get\n${ORDER}${TOTAL}`, "end is not in the log"],
  ])("with %s", async (_, log, reason) => {
    for (const below of ["", access("/orders/0")]) {
      const { failures, targets, notes } = await planOf(app(), log + below);
      expect(failures.map(({ summary }) => summary)).toEqual([expect.not.stringContaining("no traceback")]);
      expect([targets[0].confidence, notes.join()]).toEqual([
        expect.not.stringMatching("high"),
        expect.stringContaining(reason),
      ]);
    }
  });
});

it("says that a doubt is about an earlier failure, and not about the latest", async () => {
  const cutOff = `${ORDER}KeyError: 1\nA line between them.\n`;
  const { targets, notes } = await planOf(app(), cutOff + trace(TOTAL));
  expect(targets[0]).toMatchObject({ function: "total", confidence: "high" });
  expect(notes.filter((note: string) => note.includes("start is not in the log"))).toEqual([
    expect.stringMatching(/^About an earlier failure: /),
  ]);
});

it("takes a worker's failure to boot for the latest, and not the exception with which its master then ends", async () => {
  const inGunicorn = (file: string) => frame(`/venv/lib/python3.12/site-packages/gunicorn/${file}`, 9, "run", "go()");
  const worker = `${HEADER}${inGunicorn("util.py")}ModuleNotFoundError: No module named 'ap'\n`;
  const master = `${HEADER}${inGunicorn("arbiter.py")}gunicorn.errors.HaltServer: <HaltServer 'Worker failed to boot.' 3>\n`;
  const { failures } = await planOf(app(), `${worker}[7] [INFO] Worker exiting (pid: 7)\n${master}`);
  expect(failures).toMatchObject([{ kind: "boot", summary: expect.stringContaining("No module named 'ap'") }]);
});

describe("a traceback that is longer than the tail", () => {
  const deep = frame("/usr/lib/python3.12/site-packages/x/y.py", 1, "f", "g()").repeat(200);
  const chain = `${trace(TOTAL)}\nDuring handling of the above exception, another exception occurred:\n\n${trace(ORDER, deep)}`;
  const longMessage = trace(ORDER, TOTAL) + "field\n  is required\n".repeat(200);
  const read = (log: string, tail?: number) => {
    const lines = `${access("/", 200).repeat(300)}${log}${access("/orders/0")}`.trimEnd().split("\n");
    const logs = async function* (options) {
      for (const text of lines.slice(-options.tail)) yield { text };
    };
    return readEnough(
      [{ name: "web", logs } as unknown as Instance],
      { tail },
      { note() {}, signal: new AbortController().signal },
    );
  };

  it.each([
    ["its frames", chain],
    ["its message", longMessage],
  ])("is read from its start when %s fill the tail", async (_, log) => {
    const { failures } = await read(log);
    const { raised, requests } = failures[0];
    expect([failures.length, requests[0].path, (raised.cause ?? raised).frames.at(-1).line]).toEqual([
      1,
      "/orders/0",
      16,
    ]);
  });

  it("is known to be cut when the user has set the tail", async () => {
    expect(await read(chain, 50)).toMatchObject({ isTail: true, failures: [{ raised: { lacksStart: true } }] });
  });
});

describe("the same failure is listed once", () => {
  it("for requests with different paths to one handler", async () => {
    const { failures } = await planOf(app(), access("/users/ann") + access("/users/bob"));
    expect(failures).toMatchObject([{ count: 2, endpoint: "GET /users/bob" }]);
  });

  it("when two loggers report it in different forms", async () => {
    const frames = [{ filename: "/app/app.py", lineno: 16, name: "total" }];
    const record = JSON.stringify({ exception: [{ exc_type: "ZeroDivisionError", frames }] });
    expect((await planOf(app(), `${record}\n${trace(ORDER, TOTAL)}`)).failures).toMatchObject([{ count: 1 }]);
  });
});

describe("a plan for one endpoint", () => {
  const user = frame("/app/app.py", 11, "user", "return total(len(name))");
  const log =
    trace(ORDER, TOTAL) + access("/orders/0") + access("/", 200).repeat(20) + trace(user, TOTAL) + access("/users/x");
  const only = (text: string, pattern: string) => planOf(app(), text, [], [pattern]);

  it("has its failure alone, although a later one of another endpoint has the same cause", async () => {
    const { failures, targets } = await only(log, "GET /orders/*");
    expect([failures, targets]).toMatchObject([[{ endpoint: "GET /orders/0", count: 1 }], [{ line: 16 }, { line: 6 }]]);
  });

  it("has a traceback that names no request, if that passes through its handler", async () => {
    expect((await only(trace(ORDER, TOTAL), "/orders/{id}")).targets[0].line).toBe(16);
    expect((await only(trace(ORDER, TOTAL), "/users/*")).failures).toEqual([]);
  });

  it("has its handler when it has not failed, and nothing when there is no such route", async () => {
    expect((await only(access("/users/x"), "GET /orders/*")).targets).toMatchObject([
      { line: 6, breakpoint_kind: "route" },
    ]);
    expect(await only(log, "POST /orders/*")).toMatchObject({
      targets: [],
      notes: expect.arrayContaining([expect.stringContaining("No route")]),
    });
  });

  it("is asked for with --only, which takes no header", async () => {
    const run = (pattern: string) => podbreak(["plan", "--logs", "-", "--only", pattern], { cwd: app(), input: log });
    expect((await run("GET /orders/*")).stdout).toMatch(/^ZeroDivisionError.*\n {2}GET \/orders\/0, once/);
    expect((await run("X-Debug: me")).stderr).toContain("INVALID_ARGUMENT");
  });
});

it("says that a blank log is empty, and names the command that would catch the failure", async () => {
  const { stdout, stderr } = await podbreak(["plan", "--logs", "-"], { cwd: app(), input: " \n\n" });
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^The log is empty/),
    expect.stringContaining("podbreak snapshot --status 5xx"),
  ]);
});
