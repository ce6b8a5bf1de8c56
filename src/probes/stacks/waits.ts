/** What a thread or a task that stands still is waiting for, from the library's frames or the application's line. */
import type { RawWait } from "../../agent/protocol.js";
import type { Place } from "../shapes.js";

export interface Wait {
  text: string;
  /** It waits for its next piece of `work`, for a `resource` that another must give back, or for an `answer`. */
  kind: "work" | "resource" | "answer";
}

type Sign = readonly [pattern: RegExp, kind: Wait["kind"], text: string];

/** Each pattern is for `file:function`. The outermost frame that fits one decides, since it says the most. */
const IN_LIBRARIES: readonly Sign[] = [
  [
    /sqlalchemy\/pool\/.*:_do_get$|psycopg_pool\/.*:getconn$|asyncpg\/pool\.py:_acquire$/,
    "resource",
    "a connection from the database pool",
  ],
  [
    /urllib3\/connectionpool\.py:_get_conn$|httpcore\/.*:wait_for_connection$|aiohttp\/connector\.py:_wait_for_available/,
    "resource",
    "a connection from the HTTP pool",
  ],
  [
    /django\/db\/backends\/|sqlalchemy\/engine\/default\.py:do_execute|\/(psycopg|asyncpg|pymysql|aiosqlite|pymongo)\//,
    "answer",
    "the database",
  ],
  [
    /redis\/.*:(listen|get_message|blpop|brpop|xread|xreadgroup)$|kombu\/.*:drain_events$|\/(kafka|aiokafka|pika)\/.*:(poll|getone|getmany|start_consuming)$/,
    "work",
    "a message",
  ],
  [/\/redis\/.*:read_response$/, "answer", "Redis"],
  [/\/(http\/client|httpcore\/.*\/http(11|2)|aiohttp\/client_reqrep)\.py:/, "answer", "an HTTP call"],
  [/\/(websockets?(\.py|\/.*)):(receive|recv|iter_)/, "work", "a WebSocket message"],
  [/\/socket\.py:(create_connection|getaddrinfo)$/, "answer", "a connection to another host"],
  [/\/starlette\/middleware\/base\.py:call_next$/, "work", "the rest of the request, which another task runs"],
  [/\/(asyncio\/taskgroups|anyio\/_backends\/_asyncio)\.py:__aexit__$/, "work", "the tasks of its group"],
  [/\/asyncio\/tasks\.py:wait$/, "work", "other tasks"],
  [/\/subprocess\.py:/, "answer", "another program"],
  [/\/(queue|asyncio\/queues)\.py:put$/, "resource", "room in a queue"],
  [/\/(queue|queues)\.py:get$/, "work", "an item from a queue"],
  [/concurrent\/futures\/_base\.py:(result|wait|as_completed)$/, "answer", "a future"],
  [/\/(threading|asyncio\/locks|(gevent|eventlet)\/event)\.py:wait(_for)?$/, "work", "an event or a condition"],
  [/\/threading\.py:join$/, "work", "a thread"],
  [/\/(asyncio\/tasks|gevent\/hub|eventlet\/greenthread)\.py:sleep$/, "work", "the end of a sleep"],
  [/\/(socket|greenio\/base)\.py:accept$|\/selectors\.py:select$|:serve_forever$/, "work", "a socket"],
  [/\/(socket|ssl|asyncio\/streams|greenio\/base)\.py:(read|recv|_wait_for_data)/, "answer", "data from a socket"],
];

/** A function that is written in C has no frame, so the line that calls it has to tell. */
const IN_SOURCE: readonly Sign[] = [
  [/\bsleep\(/, "work", "the end of a sleep"],
  [/\b(accept|select|poll|pause|input)\(|\.get\(\)|\b(gather|TaskGroup|Future)\(/, "work", ""],
  [/\.acquire\(/, "resource", "a lock"],
  [/\.execute(many)?\(/, "answer", "the database"],
  [/\.recv\w*\(/, "answer", "data from a socket"],
];

/** `below` are the frames that the application's line has called, innermost first. */
export function waitOf(below: readonly Place[], source = ""): Wait | undefined {
  const names = below.map(({ file, name }) => `${file}:${name.replace(/.*\./, "")}`).reverse();
  const signs = names.flatMap((name) => IN_LIBRARIES.filter(([pattern]) => pattern.test(name)));
  const [sign] = below.length > 0 ? signs : IN_SOURCE.filter(([pattern]) => pattern.test(source));
  return sign && { kind: sign[1], text: sign[2] };
}

/** Such as `the lock b, held by thread right`. */
export function waitText({ kind, name, holders }: RawWait): string {
  if (kind === "thread" || kind === "task") return `${kind} ${name}`;
  return `the ${kind} ${name}, ${holders.length > 0 ? `held by ${holders.join(", ")}` : "whose holder was not found"}`;
}
