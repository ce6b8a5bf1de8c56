import * as z from "zod";
import { readableTime } from "../../times.js";
import { MAX_LINKS } from "../../tracebacks/logged-exception.js";
import type { DictStack } from "../../tracebacks/structlog.js";
import type { ExportFormat } from "./export-format.js";

/** The SDK and an event's JSON link write snake_case. The web API writes camelCase, and the source as `context`. */
const Frame = z.object({
  filename: z.string().nullish(),
  abs_path: z.string().nullish(),
  absPath: z.string().nullish(),
  function: z.string().nullish(),
  lineno: z.coerce.number().nullish(),
  lineNo: z.coerce.number().nullish(),
  context_line: z.string().nullish(),
  context: z.array(z.tuple([z.number(), z.string().nullable()])).nullish(),
});
const Exception = z.object({
  type: z.string().nullish(),
  value: z.string().nullish(),
  stacktrace: z.object({ frames: z.array(Frame).nullish() }).nullish(),
  mechanism: z
    .object({ exception_id: z.number().nullish(), parent_id: z.number().nullish(), source: z.string().nullish() })
    .nullish(),
});
type Exception = z.infer<typeof Exception>;
const Exceptions = z.union([
  z.object({ values: z.array(Exception) }).transform(({ values }) => values),
  z.array(Exception),
]);
const Query = z
  .union([z.string(), z.array(z.tuple([z.string(), z.string()]))])
  .nullish()
  .catch(undefined);
const Request = z.object({ url: z.string(), method: z.string().nullish(), query_string: Query, query: Query });
const Event = z.object({
  exception: z.unknown().optional(),
  request: z.unknown().optional(),
  entries: z.array(z.object({ type: z.string(), data: z.unknown() })).optional(),
  timestamp: z.union([z.string(), z.number()]).nullish(),
  dateCreated: z.string().optional(),
});

/** An error event. It becomes one structured record, without the breadcrumbs, whose requests are the service's own. */
export const sentry: ExportFormat = {
  keys: ["event_id", "eventID", "stacktrace"],
  read(value) {
    const event = Event.safeParse(value).data;
    const part = (name: "exception" | "request") =>
      event?.[name] ?? event?.entries?.find(({ type }) => type === name)?.data;
    const exceptions = Exceptions.safeParse(part("exception")).data?.slice(-MAX_LINKS);
    if (!exceptions?.some(({ type }) => type)) return undefined;
    const request = Request.safeParse(part("request")).data;
    const record = { exception: stacksOf(exceptions), method: request?.method, url: request && urlOf(request) };
    const time = event?.timestamp ?? event?.dateCreated;
    return [{ text: JSON.stringify(record), time: time ? readableTime(time) : undefined }];
  },
};

function urlOf({ url, query_string, query }: z.infer<typeof Request>): string {
  const given = query_string ?? query ?? "";
  const text = typeof given === "string" ? given : new URLSearchParams(given).toString();
  return text === "" || url.includes("?") ? url : `${url}?${text}`;
}

/** Sentry lists the last exception last. A mechanism names its parent, if the SDK is new enough to know groups. */
function stacksOf(exceptions: readonly Exception[]): DictStack[] {
  const isMember = ({ mechanism }: Exception) => mechanism?.source?.startsWith("exceptions[") ?? false;
  const rest = exceptions.toReversed();
  if (!rest.some(isMember)) return rest.map((exception) => stackOf(exception, []));
  const takeChain = (index: number): DictStack[] => {
    const [exception] = index < 0 ? [] : rest.splice(index, 1);
    if (exception === undefined) return [];
    const takeChild = (member: boolean) =>
      takeChain(
        rest.findIndex(
          (other) => other.mechanism?.parent_id === exception.mechanism?.exception_id && isMember(other) === member,
        ),
      );
    const members: DictStack[][] = [];
    for (let chain = takeChild(true); chain.length > 0; chain = takeChild(true)) members.push(chain);
    return [stackOf(exception, members), ...takeChild(false)];
  };
  return takeChain(0);
}

function stackOf({ type, value, stacktrace }: Exception, members: DictStack[][]): DictStack {
  const frames = (stacktrace?.frames ?? []).flatMap((frame) => {
    const [filename, lineno] = [frame.abs_path ?? frame.absPath ?? frame.filename, frame.lineno ?? frame.lineNo];
    // The SDK ends a line that it has cut with three dots.
    const line = (frame.context_line ?? frame.context?.find(([number]) => number === lineno)?.[1])?.replace(
      /\.{3}$/,
      "",
    );
    return filename && lineno ? [{ filename, lineno, name: frame.function ?? "<unknown>", line }] : [];
  });
  return { exc_type: type ?? "", exc_value: value ?? "", frames, exceptions: members };
}
