import { correlate, type Incident, type Sign } from "./incidents.js";
import { parseNotice } from "./notices.js";
import { IndentedJson, jsonFields } from "./records/json.js";
import { logfmtFields, unescaped } from "./records/logfmt.js";
import { RichRecords } from "./records/rich.js";
import { interpret, type StructuredRecord, tracebacksIn } from "./records/structured.js";
import { isHealthCheck, parseRequest, type Request } from "./requests.js";
import type { Position } from "./tracebacks/raised.js";
import { TracebackReader } from "./tracebacks/traceback-reader.js";

export interface Findings {
  incident(incident: Incident): void;
  /** A request that was answered, health checks aside. */
  served(request: Request): void;
}

const MAX_SIGNS = 200;
const BAD_NEWS =
  /\b(?:ERROR|CRITICAL|FATAL|[Ff]ailed|[Uu]nhandled|HARAKIRI)\b|\[error|Exception on|Server Error:|Error handling/;
const TIME =
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?|\d\d\/\w{2,3}\/\d{2,4}[: ]\d\d:\d\d:\d\d(?: [+-]\d{4})?/;

/** Reads the lines of one container, or of one process where the log tells them apart. */
export class Writer {
  private readonly tracebacks = new TracebackReader((trace) => this.add({ kind: "trace", ...trace }));
  private readonly indentedJson = new IndentedJson();
  private readonly richRecords = new RichRecords();
  private signs: Sign[] = [];
  private step = 0;
  private order = 0;
  private time: string | undefined;
  private isStamped = false;

  constructor(private readonly findings: Findings) {}

  /** `time` is the runtime's. Without it, the latest time that the service wrote stands in. */
  read(text: string, order: number, time: string | undefined): void {
    this.order = order;
    this.isStamped = time !== undefined;
    this.time = time ?? this.time;
    const joined = this.indentedJson.read(text) ?? this.richRecords.read(text);
    if (joined === undefined) this.readRecord(text);
    else for (const line of joined) this.readRecord(line);
  }

  end(): void {
    for (const line of [...this.indentedJson.flush(), ...this.richRecords.flush()]) this.readRecord(line);
    this.tracebacks.flush();
    this.settle(this.signs.length);
  }

  private readRecord(text: string): void {
    const at: Position = { order: this.order, step: this.step, time: this.time };
    const json = jsonFields(text);
    if (!json && this.tracebacks.read(text, at)) return;
    at.step = ++this.step;
    const fields = json ?? logfmtFields(text);
    const record: StructuredRecord = fields ? interpret(fields, at) : { message: text, raised: [] };
    if (!json) {
      record.message = text;
      record.request = record.request?.status ? record.request : (parseRequest(text) ?? record.request);
      if (record.raised.length === 0 && /\\n +File \\?"/.test(text)) record.raised = tracebacksIn(unescaped(text), at);
    }
    if (!this.isStamped) at.time = this.time = record.time ?? TIME.exec(text.slice(0, 120))?.[0] ?? this.time;
    this.note(record, at);
  }

  private note({ message, request, raised }: StructuredRecord, end: Position): void {
    const text = message.slice(0, 300).trim();
    const notice = parseNotice(text);
    if (notice) this.add({ kind: "notice", end, notice, text });
    if (request) {
      const isProbe = isHealthCheck(request, message);
      const failed = request.status === undefined ? BAD_NEWS.test(text) : request.status >= 500;
      if (failed) this.add({ kind: "request", end, request, text });
      if (request.status !== undefined && request.status !== 404 && !isProbe) this.findings.served(request);
    }
    for (const each of raised) this.add({ kind: "trace", raised: each, start: end, end, request });
  }

  private add(sign: Sign): void {
    if (this.signs.push(sign) >= MAX_SIGNS) this.settle(MAX_SIGNS / 2);
  }

  /** Settles about `count` of the oldest signs, and cuts where the log is quietest so as not to part related ones. */
  private settle(count: number): void {
    const signs = this.signs.sort((a, b) => a.end.order - b.end.order);
    const gapAt = (index: number) => (signs[index]?.end.step ?? Infinity) - (signs[index - 1]?.end.step ?? 0);
    let cut = count;
    for (let index = count; index < Math.min(signs.length, count + 20); index++)
      if (gapAt(index) > gapAt(cut)) cut = index;
    for (const incident of correlate(signs.splice(0, cut))) this.findings.incident(incident);
  }
}
