import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { requestInLine } from "../../src/plan/log/requests.js";
import { answerOf, planOf, SAMPLES } from "./planning.js";

const KILN = join(SAMPLES, "pasted/apps/kiln");
const TRACE = [
  "Traceback (most recent call last):",
  '  File "/app/kiln/web.py", line 15, in loads',
  '    return {"each": cones.per_shelf(12, int(request.args["shelves"]))}',
  '  File "/app/kiln/cones.py", line 21, in per_shelf',
  "    return pots / shelves",
  "ZeroDivisionError: division by zero",
];
const LINES = [...TRACE, '10.0.0.1 - - "GET /loads?shelves=0 HTTP/1.1" 500 -'];
const time = (at: number) => `2027-01-02T03:04:05.00${at}Z`;
const each = (format: (line: string, at: number) => string) => LINES.map(format).join("\n");
const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;
const sentry = (name: string) => readFileSync(join(SAMPLES, `pasted/sentry/${name}.json`), "utf8");
const httpRequest = { requestMethod: "GET", requestUrl: "https://kiln.example/loads?shelves=0", status: 500 };

it.each(
  Object.entries({
    "one line, with all its spaces collapsed": LINES.join(" ").replace(/ +/g, " "),
    "one line, with a logger's prefixes left in it": LINES.map(
      (line) => `2027-01-02 03:04:05 | ERROR | out | ${line.trim()}`,
    ).join(" "),
    "lines joined with commas": LINES.join(","),
    "typographic quotes": each((line) => line.replace(/"([^"]*)"/g, "“$1”")),
    "HTML's escapes": each((line) => line.replaceAll('"', "&quot;")),
    "columns after the text": each((line) => `${line.trim()}\tstderr\tweb-1`),
    "aws logs --output text": each((line, at) => `EVENTS\t1798859045000\t${line}\t179885904500${at}`),
    "aws logs tail": each((line, at) => `${time(at)} ecs/web/${"3f".repeat(16)} ${line}`),
    "CSV with no header": each((line, at) => `${time(at)},${quoted(line)}`),
    "CSV under a title, each cell ending its line": `kiln\ndate,stream,content\n${each((line) => `2027-01-02 03:04:05,stderr,${quoted(`${line}\n`)}`)}`,
    "CSV with the request in columns of its own": `httpRequest.requestMethod,httpRequest.requestUrl,httpRequest.status,textPayload\n,,,${quoted(TRACE.join("\n"))}\n${Object.values(httpRequest).join()},`,
    "Cloud Run's request entry beside the traceback's": JSON.stringify([
      { insertId: "b", timestamp: time(2), textPayload: TRACE.join("\n") },
      { insertId: "a", timestamp: time(1), httpRequest },
    ]),
    "a JSON record for each line": each((message, at) => JSON.stringify({ level: "error", time: time(at), message })),
    "Elasticsearch's hits": JSON.stringify({
      took: 1,
      hits: { hits: LINES.map((log, at) => ({ _source: { "@timestamp": time(at), log } })).reverse() },
    }),
  }),
)("reads %s", async (_, log) => {
  const { targets, inferred_endpoint, failures } = await planOf(KILN, log);
  expect(targets[0]).toMatchObject({ file_hint: "kiln/cones.py", line: 21, confidence: "high" });
  expect([inferred_endpoint, failures]).toMatchObject(["GET /loads?shelves=0", [{ summary: TRACE.at(-1) }]]);
});

it("reads Lambda's report, which has the exception first and no line feeds", async () => {
  const message = [`[ERROR] ${TRACE.at(-1)}`, ...TRACE.slice(0, -1)].join("\r");
  const log = JSON.stringify({ events: [{ timestamp: 1798859045000, message }] });
  expect((await planOf(KILN, log)).failures).toMatchObject([
    { summary: TRACE.at(-1), last_seen: "2027-01-02T03:04:05.000Z" },
  ]);
});

describe("from Sentry", () => {
  const cause = '  File "kiln/cones.py", line 9, in peak_for\n    return CONES[cone]\n';
  const wrapper = '  File "kiln/cones.py", line 16, in schedule\n    raise UnknownCone(cone) from error\n';
  const markdown = (type: string, frames: string) =>
    `### Exception\n**Type:** ${type}\n**Value:** '7'\n\n\`\`\`\n${frames}\`\`\`\n`;
  const webApi = () => {
    const { exception, request } = JSON.parse(sentry("chain"));
    for (const { stacktrace } of exception.values)
      stacktrace.frames = stacktrace.frames.map((frame) => ({
        absPath: frame.abs_path,
        function: frame.function,
        lineNo: frame.lineno,
        context: [[frame.lineno, frame.context_line]],
      }));
    return JSON.stringify({
      eventID: "1",
      entries: [
        { type: "exception", data: exception },
        { type: "request", data: request },
      ],
    });
  };

  it.each([
    ["the SDK's event", sentry("chain")],
    ["the web API's event", webApi()],
    [
      "an issue's text",
      `KeyError: '7'\n${cause}\nUnknownCone: 7\n(2 additional frame(s) were not displayed)\n...\n${wrapper}\nFailed\n`,
    ],
    [
      "an issue as Markdown",
      markdown(
        "KeyError",
        " peak_for in kiln/cones.py [Line 9] (In app)\n    return CONES[cone]  <-- SUSPECT LINE\n schedule in kiln/cones.py [Line 14] (In app)\n",
      ) + markdown("UnknownCone", " schedule in kiln/cones.py [Line 16] (In app)\n"),
    ],
  ])("finds the root cause in %s", async (_, log) => {
    const { places, failures } = await answerOf(KILN, log);
    expect([places[0], failures]).toEqual(["kiln/cones.py:9", ["1 KeyError: '7'"]]);
  });

  it("takes the event's request, and a group's first member", async () => {
    expect((await answerOf(KILN, sentry("chain"))).endpoint).toBe("GET /firings/7/schedule?x=1");
    expect((await answerOf(KILN, sentry("group"))).places[0]).toBe("kiln/cones.py:21");
  });
});

describe("a damaged export", () => {
  it("is read as far as its JSON goes, with a note", async () => {
    const events = [...LINES, "later"].map((message, at) => ({ timestamp: 1798859045000 + at, message }));
    const { targets, notes } = await planOf(KILN, JSON.stringify({ events }, null, 2).slice(0, -30));
    expect([targets[0].line, notes]).toEqual([21, [expect.stringContaining("cut short")]]);
  });

  it("is read as far as its CSV goes, with a note", async () => {
    const { targets, notes } = await planOf(
      KILN,
      `time,message\n${each((line, at) => `${time(at)},${quoted(line)}`)}\n${time(8)},"cut`,
    );
    expect([targets[0].line, notes]).toEqual([21, [expect.stringContaining("cut short")]]);
  });

  it("is refused with a code if it is one JSON document over the limit", async () => {
    const row = Buffer.from(`"${"x".repeat(1 << 20)}",\n`);
    await expect(planOf(KILN, [Buffer.from("[\n"), ...Array(65).fill(row)])).rejects.toMatchObject({
      code: "LIMIT_EXCEEDED",
    });
  });

  it("is passed over if it is nested without end", async () => {
    const log = `${"[".repeat(50_000)}\n${LINES.join("\n")}`;
    expect((await answerOf(KILN, log)).places[0]).toBe("kiln/cones.py:21");
  });
});

describe("an access line", () => {
  it.each([
    '[10.0.0.4:0] 500 Internal Server Error "GET /a HTTP/1.1" 200',
    "2027-01-02 03:04:05,200 | 500 |  1.204ms | 10.0.0.1 | GET  /a",
    "03:04:05 | GET | /a | 500 | 200ms",
    "/a GET 500 201 bytes",
    "10.0.0.1\t/a\t500\tGET\t0.2",
    "GET,/a,500,12",
    '"GET /a HTTP/1.1" 10.0.0.1 "curl/8.5" 0.003 500',
    '"GET /a HTTP/1.1" 137 500',
    "status:500 took 200 ms method:GET path:/a",
    '[500] 10.0.0.1 - "GET /a"',
    "(sanic.access)[INFO][10.0.0.1:5]: GET http://kiln:8000/a  500 144",
  ])("is found in %s", (line) => {
    expect(requestInLine(line)).toEqual({ method: "GET", path: "/a", status: 500 });
  });

  it.each([
    "[2027-01-02 03:04:05 +0000] [500] [DEBUG] GET /a",
    "2027-01-02 03:04:05,503 INFO GET /a",
    "fetching 500 rows for GET /a",
    "GET /a took 502 ms",
    "GET /a?limit=500",
    "web[502]: GET /a from 10.0.0.1",
  ])("has no status in %s", (line) => {
    expect(requestInLine(line)).toMatchObject({ method: "GET", status: undefined });
  });
});

describe("an exception that a library has wrapped", () => {
  const wrapped = (first: string) =>
    [
      TRACE[0],
      '  File "/usr/lib/python3.12/site-packages/glaze/mix.py", line 4, in load',
      first,
      "\nThe above exception was the direct cause of the following exception:\n",
      ...TRACE.slice(0, -1),
      "glaze.MixError: no glaze is installed",
    ].join("\n");

  it.each([
    ["ImportError: libglaze.so: cannot open it", "ImportError: libglaze.so: cannot open it"],
    ["OSError: no glaze is installed", undefined],
  ])("is named as the cause if it says more: %s", async (first, cause) => {
    const [failure] = (await planOf(KILN, wrapped(first))).failures;
    expect([failure?.summary, failure?.cause]).toEqual(["glaze.MixError: no glaze is installed", cause]);
  });
});
