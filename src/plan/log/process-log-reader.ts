import { correlate, type Incident, type LogEvent } from "./incidents.js";
import { parseNotice } from "./notices.js";
import { IndentedJson } from "./records/indented-json.js";
import { jsonFields } from "./records/json.js";
import { logfmtFields } from "./records/logfmt.js";
import { RichRecords } from "./records/rich.js";
import { interpret, messageLineOf, type StructuredRecord, tracebacksIn } from "./records/structured.js";
import { isHealthCheck, type LoggedRequest, requestInLine } from "./requests.js";
import { unflattened } from "./tracebacks/flattened.js";
import type { Position } from "./tracebacks/logged-exception.js";
import { TracebackReader } from "./tracebacks/traceback-reader.js";
import { withoutAnsi } from "./wrappers/ansi.js";

/** Receives what a reader finds. */
export interface FindingsSink {
  incident(incident: Incident): void;
  /** Called for each request that was answered, except health checks and 404s. */
  served(request: LoggedRequest): void;
}

const MAX_EVENTS = 200;
const FAILURE_WORDS =
  /\b(?:ERROR|CRITICAL|FATAL|[Ff]ailed|[Uu]nhandled|Uncaught|HARAKIRI)\b|\[error|Exception on|Server Error:|Error handling/;
/** A traceback whose line ends or quotes are escaped, as in a `repr` or in a value of logfmt. */
const ESCAPED_FRAME = /\\n[\s|]*File \\?"|="[^"]*File \\"/;
const TIME =
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?|\d\d\/\w{2,3}\/\d{2,4}[: ]\d\d:\d\d:\d\d(?: [+-]\d{4})?/;

/** Reads the lines of one container, or of one process where the log tells them apart. */
export class ProcessLogReader {
  private readonly tracebacks = new TracebackReader((trace) => {
    if (trace.isBare)
      this.sink.incident({
        kind: "exception",
        at: trace.end,
        raised: trace.raised,
        requests: [],
        lines: [],
        isBare: true,
      });
    else this.add({ kind: "trace", ...trace });
  });
  private readonly indentedJson = new IndentedJson();
  private readonly richRecords = new RichRecords();
  private events: LogEvent[] = [];
  private recordNumber = 0;
  private lineNumber = 0;
  private time: string | undefined;
  private hasRuntimeTime = false;

  constructor(private readonly sink: FindingsSink) {}

  /** `time` is the runtime's timestamp. Without one, the latest time that the service itself logged is used. */
  read(text: string, lineNumber: number, time: string | undefined): void {
    this.lineNumber = lineNumber;
    this.hasRuntimeTime = time !== undefined;
    this.time = time ?? this.time;
    const lines = text.startsWith("{") ? undefined : unflattened(text);
    if (lines === undefined || jsonFields(text) || ESCAPED_FRAME.test(text)) this.readLine(text);
    else {
      for (const [index, line] of lines.entries()) {
        // The parts share their line's number, and a fraction keeps them in order.
        this.lineNumber = lineNumber + index / lines.length;
        this.readLine(withoutAnsi(line));
      }
    }
  }

  end(): void {
    for (const line of [...this.indentedJson.flush(), ...this.richRecords.flush()]) this.readRecord(line);
    this.tracebacks.flush();
    this.correlateOldest(this.events.length);
  }

  private readLine(text: string): void {
    const joined = this.indentedJson.read(text) ?? this.richRecords.read(text);
    if (joined === undefined) this.readRecord(text);
    else for (const line of joined) this.readRecord(line);
  }

  private readRecord(text: string): void {
    const at: Position = { lineNumber: this.lineNumber, recordNumber: this.recordNumber, time: this.time };
    const json = jsonFields(text);
    const isEscaped = !json && text.includes("\\") && ESCAPED_FRAME.test(text);
    const line = json ? messageLineOf(json) : isEscaped ? undefined : text;
    if (line !== undefined && this.tracebacks.read(line, at) && (!json || line !== "")) return;
    at.recordNumber = ++this.recordNumber;
    const fields = json ?? logfmtFields(text);
    const record: StructuredRecord = fields ? interpret(fields, at) : { message: text, raised: [] };
    if (!json) {
      record.message = text;
      record.request = record.request?.status ? record.request : (requestInLine(text) ?? record.request);
      if (record.raised.length === 0 && isEscaped) record.raised = tracebacksIn(text, at);
    }
    if (!this.hasRuntimeTime) at.time = this.time = record.time ?? TIME.exec(text.slice(0, 120))?.[0] ?? this.time;
    this.collectEvents(record, at);
  }

  private collectEvents({ message, request, raised }: StructuredRecord, end: Position): void {
    const text = message.slice(0, 300).trim();
    const notice = parseNotice(text);
    if (notice) this.add({ kind: "notice", end, notice, text });
    if (request) {
      const failed = request.status === undefined ? FAILURE_WORDS.test(text) : request.status >= 500;
      if (failed) this.add({ kind: "request", end, request, text });
      if (request.status !== undefined && request.status !== 404 && !isHealthCheck(request, message))
        this.sink.served(request);
    }
    for (const each of raised) this.add({ kind: "trace", raised: each, start: end, end, request });
  }

  private add(event: LogEvent): void {
    if (this.events.push(event) >= MAX_EVENTS) this.correlateOldest(MAX_EVENTS / 2);
  }

  /**
   * Turns about `count` of the oldest events into incidents. It stops at the widest gap, to keep related ones together.
   */
  private correlateOldest(count: number): void {
    const events = this.events.sort((a, b) => a.end.lineNumber - b.end.lineNumber);
    const gapAt = (index: number) =>
      (events[index]?.end.recordNumber ?? Infinity) - (events[index - 1]?.end.recordNumber ?? 0);
    let cut = count;
    for (let index = count; index < Math.min(events.length, count + 20); index++)
      if (gapAt(index) > gapAt(cut)) cut = index;
    for (const incident of correlate(events.splice(0, cut))) this.sink.incident(incident);
  }
}
