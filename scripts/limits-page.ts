/** The page of limits. Every figure is read from the constant or the schema that enforces it. */

import * as z from "zod";
import { MAX_UNSENT_BYTES } from "../src/dap/connection.js";
import { MAX_BODY_BYTES, MAX_HEADER_BYTES } from "../src/dap/framing.js";
import { MAX_BREAKPOINTS } from "../src/debugger/breakpoints.js";
import { MAX_LINES } from "../src/debugger/log.js";
import { MAX_OUTPUT_ENTRIES } from "../src/debugger/output.js";
import { DEFAULT_MAX_PAUSE_S } from "../src/debugger/pause-limit.js";
import { MAX_HELD } from "../src/debugger/stops.js";
import { MAX_CONNECTIONS, SILENCE_MS } from "../src/editor/loopback.js";
import { WINDOW } from "../src/link/channel.js";
import { MAX_FRAME_BYTES } from "../src/link/frames.js";
import { PING_MS } from "../src/link/link.js";
import { MAX_CLIENTS, MAX_REQUEST_BYTES } from "../src/mcp/http/clients.js";
import { LARGE_REPLY_BYTES, USUAL_REPLY_BYTES } from "../src/mcp/reply.js";
import { LONGEST_CALL_S } from "../src/mcp/server.js";
import { exec } from "../src/operations/exec.js";
import { PAGE_ENTRIES } from "../src/operations/output.js";
import { MAX_ANSWERS } from "../src/operations/recording.js";
import { snapshot } from "../src/operations/snapshot.js";
import { variables } from "../src/operations/variables.js";
import { MAX_DOCUMENT_CHARS } from "../src/plan/log/saved/entry.js";
import { MAX_SHOWN_FRAMES } from "../src/probes/captures.js";
import { FIRST_RATE, HIGHEST_RATE, SAMPLER_SHARE } from "../src/probes/profile/windows.js";
import { MOST_SHOWN } from "../src/probes/stacks/present.js";
import { DEFAULT_TURNS } from "../src/recording/probe.js";
import { CACHED_RECORDINGS } from "../src/recording/storage.js";
import { SUMMARY_BYTES } from "../src/recording/summary.js";
import { NEEDS } from "../src/runtime/headroom.js";
import { MAX_LINE_BYTES } from "../src/runtime/log-lines.js";
import { MAX_BACKGROUND_PROBES } from "../src/toolkit/background.js";
import { BACKGROUND_WAIT_S } from "../src/toolkit/fields/requests.js";
import { MAX_KEPT_RECORDINGS, MAX_KEPT_REQUESTS } from "../src/toolkit/kept.js";
import { DEFAULT_TAIL } from "../src/toolkit/plan-logs.js";
import { MAX_SESSIONS } from "../src/toolkit/sessions.js";
import { MAX_PROCESSES } from "../src/workers/at-address.js";
import { MAX_CHILDREN } from "../src/workers/child-tally.js";
import { REPLACEMENT_S } from "../src/workers/recycling.js";
import { MAX_WORKERS } from "../src/workers/replica.js";
import { MAX_REPLICAS } from "../src/workers/target-workers.js";
import { CHILD_WAIT_S } from "../src/workers/ways/start-up.js";
import { MAX_OUTPUT_CHARS } from "../src/workers/worker-source.js";
import { constantIn, constantsOf } from "./source-constants.js";

type Row = [what: string, limit: string, past: string];

function fromSchema(argument: z.ZodType, keyword: "default" | "maximum" | "maxItems"): number {
  return z.number().parse(z.toJSONSchema(argument, { io: "input" })[keyword]);
}

const count = (value: number) => value.toLocaleString("en-US");
const bytes = (value: number) => (value >= 2 ** 20 ? `${count(value / 2 ** 20)} MiB` : `${count(value / 1024)} KiB`);

function section(title: string, rows: Row[], introduction?: string): string {
  const table = [["What", "Limit", "Past it"], ["---", "---", "---"], ...rows].map((row) => `| ${row.join(" | ")} |`);
  return [`## ${title}`, introduction, table.join("\n")].filter(Boolean).join("\n\n");
}

export function limitsPage(): string {
  const agent = constantsOf("podbreak_agent");
  const relay = constantsOf("podbreak_relay");
  const share = `${count(agent("SHARE", "PASS_S") * 100)}% of each second`;
  const pageSize = variables.input.shape.count;
  const { at, hits } = snapshot.input.shape;
  const { timeout_s } = exec.input.shape;
  const undebugged = "The rest run undebugged, with a note";
  const refused = "`LIMIT_EXCEEDED`";

  const sections = [
    section("Calls", [
      ["An MCP call", `${LONGEST_CALL_S} s, or \`--timeout\``, "A wait returns what it has; other work gets `TIMEOUT`"],
      [
        "An MCP result",
        `${USUAL_REPLY_BYTES / 1000} KB, or ${LARGE_REPLY_BYTES / 1000} KB [if asked for](../agents.md#results), or \`--max-result\``,
        "The largest fields are cut, with `truncated` and a note. A log keeps its end.",
      ],
      ["An HTTP request", bytes(MAX_REQUEST_BYTES), "Status 413"],
      ["HTTP clients", count(MAX_CLIENTS), "The longest unused is forgotten; status 503 if all are connected"],
    ]),
    section("Sessions", [
      ["Open sessions", count(MAX_SESSIONS), refused],
      ["Replicas of a target", count(MAX_REPLICAS), undebugged],
      ["Workers of a replica", count(MAX_WORKERS), undebugged],
      ["The wait for a recycled worker's replacement", `${REPLACEMENT_S} s`, "It is left out"],
      ["Child processes in one container", count(MAX_CHILDREN), undebugged],
      ["A new child's wait for its probes", `${CHILD_WAIT_S} s`, "It runs, and gets them meanwhile"],
      ["Processes behind one `tcp/` address", count(MAX_PROCESSES), "The rest run undebugged"],
      ["Breakpoints", count(MAX_BREAKPOINTS), refused],
      ["Stopped threads", count(MAX_HELD), "Further hits run on, and are counted in `skipped_hits`"],
      [
        "A stop",
        `${count(DEFAULT_MAX_PAUSE_S / 60)} minutes or [less](../safety.md#the-pause-limit), or \`--max-pause\``,
        "The thread resumes, with a note",
      ],
      [
        `Time without a renewal of the lease, which is due every ${PING_MS / 1000} s`,
        `${relay("LEASE_S")} s`,
        "Every thread resumes, and the debugger [switches off](../safety.md#when-podbreak-goes-away)",
      ],
      ["Locations of a snapshot", count(fromSchema(at, "maxItems")), "`INVALID_ARGUMENT`"],
      ["Hits of a snapshot", count(fromSchema(hits, "maximum")), "`INVALID_ARGUMENT`"],
    ]),
    section(
      "Probe budgets",
      [
        [
          "One run of a condition, a log message or a capture",
          `${agent("PASS_S")} s, and ${count(agent("MAX_ITEMS", "CONSUMERS"))} items from one iterator`,
          "It is interrupted, and switched off",
        ],
        [
          `A condition's time beyond ${count(agent("FREE_S") * 1e6)} µs a run`,
          `${share}, with ${agent("RESERVE_S", "PASS_S")} s in reserve`,
          "It is switched off",
        ],
        [
          "A logpoint's time, and a snapshot's captures",
          `${share}, with ${agent("RESERVE_S", "PASS_S") / 2} s in reserve`,
          "Lines are dropped; a later hit is captured",
        ],
        [
          "A worker's logpoint lines that are not sent yet",
          `${bytes(agent("MAX_BACKLOG_BYTES"))} queued, and as much again being written`,
          "Lines are dropped",
        ],
      ],
      "Each probe has its own time budget in each worker. [Safety](../safety.md#six-promises) says how one that is " +
        "switched off is reported.",
    ),
    section("Requests and recordings", [
      ["A request's body", bytes(agent("MAX_BODY_BYTES")), "Its start is shown, and it cannot be sent again"],
      ["Captured requests kept for `resend`", count(MAX_KEPT_REQUESTS), "The oldest is forgotten"],
      [
        "Probes armed with `wait: false`",
        `${MAX_BACKGROUND_PROBES}, each for ${BACKGROUND_WAIT_S} s or \`timeout_s\``,
        refused,
      ],
      [
        "A recording",
        `${count(agent("MAX_STEPS"))} steps, ${count(agent("MAX_BYTES", "MAX_STEPS"))} bytes of text, ${count(agent("MAX_LINES", "MAX_STEPS"))} lines ` +
          `with the folded ones, ${agent("MAX_OWN_S")} s of podbreak's own time (${agent("MAX_OWN_THROTTLED_S")} s while the worker is throttled), ` +
          `or ${agent("MAX_WALL_S")} s in all`,
        "It ends there, with `truncated` and a note. The work runs on.",
      ],
      [
        "Steps of one line",
        `${DEFAULT_TURNS} in one call, or \`--turns\`; ${agent("SITE_FACTOR")} times that over all calls through the same lines`,
        "Folded. A line that is first reached later still gets its steps.",
      ],
      [
        "A recorded value",
        `${agent("VALUE_CHARS", "CHANGE_BYTES")} characters, and ${agent("OBJECTS")} objects`,
        "Cut with `...`",
      ],
      [
        "A worker's CPU time while it records requests that may not qualify",
        `${count(agent("SHARE", "MAX_ROUTES") * 100)}% of each second, with ${agent("RESERVE_S", "MAX_ROUTES")} s in reserve`,
        "Requests go unrecorded. Those that would have qualified are counted.",
      ],
      [
        "A recording's summary",
        `${count(SUMMARY_BYTES)} bytes of indented JSON`,
        "Values are cut, and then entries are counted in `omitted`",
      ],
      ["Entries in an answer about a recording", count(MAX_ANSWERS), "The first are shown, with a note"],
      [
        "Recordings kept",
        `${MAX_KEPT_RECORDINGS} in memory, and ${CACHED_RECORDINGS} in the cache`,
        "The oldest is removed",
      ],
    ]),
    section("Plans", [
      [
        "Lines read from each replica",
        `${count(DEFAULT_TAIL)}, or exactly \`--tail\``,
        `${count(constantIn("toolkit/plan-logs.ts", "LONG_TAIL"))} if those hold no whole failure, and ` +
          `${count(constantIn("toolkit/plan-logs.ts", "LONGEST_TAIL"))} for a traceback that starts above those`,
      ],
      ["Targets", count(constantIn("plan/planner.ts", "MAX_TARGETS")), "Left out"],
      ["Failures", count(constantIn("plan/planner.ts", "MAX_FAILURES")), "The earliest are left out"],
      ["A line of a log", bytes(constantIn("plan/log/wrappers/unwrapper.ts", "MAX_LINE_CHARS")), "Cut, with a note"],
      ["One JSON document", bytes(MAX_DOCUMENT_CHARS), `${refused}. One entry on each line has no limit.`],
      [
        "Python files that are all searched for routes",
        count(constantIn("plan/code/search.ts", "SMALL_CHECKOUT")),
        "Those with names such as `urls` or `views` come first, and the rest are searched for only one path",
      ],
    ]),
    section("Patches and exec", [
      ["A patch's new imports and constants", `${agent("PREPARE_S")} s in each worker`, "Interrupted, and refused"],
      [
        "The search for a function that its module does not lead to",
        `A heap of ${count(agent("SMALL_HEAP_BLOCKS", "FROZEN_BY_PYTHON"))} blocks; in a larger one, ${count(agent("FAR_OBJECTS"))} objects`,
        "Refused if one may have been missed",
      ],
      [
        "Waiting for the calls that may need a name which an ended patch added",
        `${agent("LINGER_S")} s`,
        "The name stays for good",
      ],
      [
        "The code of `exec`",
        `\`timeout_s\` (${fromSchema(timeout_s, "default")} s, at most ${fromSchema(timeout_s, "maximum")} s)`,
        "Interrupted; that worker has an `error`",
      ],
    ]),
    section(
      "Headroom",
      [
        ["Free memory, to start the relay", `At least ${NEEDS.memory.amount} ${NEEDS.memory.unit}`, refused],
        ["Free pids, to start the relay", `At least ${NEEDS.pids.amount}`, refused],
        [
          "Free memory, to enter each worker",
          `At least ${bytes(relay("WORKER_BYTES"))}, and ${bytes(relay("SPARE_BYTES"))} more that stay free`,
          refused,
        ],
        ["The same through a helper container on Kubernetes", `${bytes(relay("HELPER_BYTES"))} more`, refused],
        ["Free pids, to enter each worker", `At least ${relay("WORKER_THREADS")}`, refused],
      ],
      "What must be free under the container's own limits. [Support](../support.md#memory) says how that is checked.",
    ),
    section("Values", [
      [
        "The text of a variable",
        `${count(agent("VALUE_CHARS", "RESULT_CHARS"))} characters at a stop; in a snapshot, what fits the result`,
        "Cut with `...`",
      ],
      ["The text of an evaluation", `${count(agent("RESULT_CHARS"))} characters`, "Cut with `...`"],
      ["What an evaluation prints", `${count(agent("MAX_CHARS", "KEPT_CHARS"))} characters`, "The rest is counted"],
      [
        "An exception's message",
        `${count(agent("FIRST_MESSAGE_CHARS"))} characters, and ${count(agent("MESSAGE_CHARS"))} for each cause`,
        "Cut with `...`",
      ],
      ["Causes of an exception", count(agent("MAX_CAUSES")), "The earliest are left out"],
      [
        "The depth of a value",
        `${agent("MAX_DEPTH", "CUT")} levels; in a snapshot, ${agent("DATA_LEVELS", "FIRST_CHARS")} more of dictionaries and lists`,
        "Cut with `...`; its `ref` expands it",
      ],
      ["A data frame", `${agent("MAX_COLUMNS")} columns of ${agent("FRAME_ROWS")} values`, "Its shape is still whole"],
      ["Callers whose locals are listed", count(agent("MAX_LISTED_FRAMES")), "The outermost have none"],
      ["Globals of a line", count(agent("MAX_GLOBALS")), "Left out"],
      [
        "A page of variables",
        `\`count\` (${fromSchema(pageSize, "default")}, at most ${fromSchema(pageSize, "maximum")}), about ` +
          `${count(agent("PAGE_BYTES"))} bytes, or ${agent("PAGE_SECONDS")} s of CPU`,
        "`next_start` gives the next page",
      ],
      [
        "Frames of a stop",
        `${agent("MAX_FRAMES")} captured, ${MAX_SHOWN_FRAMES} shown`,
        "Folded; `debugpy_threads` lists all that were captured",
      ],
    ]),
    section("Incidents", [
      ["Distinct stacks of a worker", count(agent("MAX_STACKS")), "Counted as omitted"],
      [
        "Of those, shown without `--all`",
        `${MOST_SHOWN.active} that are not idle; fewer in a long reply`,
        "Left out, with a note",
      ],
      [
        "A source file that is searched for a lock's holder",
        `${count(agent("MAX_FILE_BYTES", "ENTERS"))} bytes`,
        "The holder is not found",
      ],
      [
        "py-spy's CPU time, for each worker",
        `${count(SAMPLER_SHARE * 100)}% of a CPU, after a first window at ${FIRST_RATE} samples a second`,
        `The rate falls, from at most ${HIGHEST_RATE} a second to 1`,
      ],
      [
        "py-spy's memory, for each worker",
        `${bytes(relay("DATA_BYTES"))}, or ${bytes(relay("NATIVE_DATA_BYTES"))} with native frames; and ${bytes(relay("PROGRAM_BYTES"))} once`,
        `${refused} if that is not free, and \`READER_UNAVAILABLE\` if it needs more`,
      ],
      [
        "Objects in a walk of the heap",
        count(agent("MAX_OBJECTS", "SLICE_S")),
        "The deepest are not seen, with a note",
      ],
      [
        "Items of a container that a walk follows",
        count(agent("MAX_ITEMS", "END_ITEMS")),
        `${agent("END_ITEMS")} at each end`,
      ],
    ]),
    section("Buffers", [
      [
        "Program output",
        `${count(MAX_OUTPUT_ENTRIES)} entries of ${count(MAX_OUTPUT_CHARS)} characters, ${PAGE_ENTRIES} a page`,
        "The oldest are dropped, with a note",
      ],
      ["A line of a container's log", bytes(MAX_LINE_BYTES), "Cut"],
      [
        "debugpy's log files",
        `The newest ${relay("MAX_LOG_FILES")}, and ${bytes(relay("MAX_LOG_BYTES"))} of each`,
        "The oldest are left out",
      ],
      ["A session's `log_to` log", `${count(MAX_LINES)} lines`, "The oldest are left out"],
      ["A source file read from the container", bytes(relay("MAX_FILE_BYTES")), "Treated as absent"],
    ]),
    section("Streams", [
      [
        "A frame from the relay, or a message from an agent",
        bytes(MAX_FRAME_BYTES),
        `${refused}, and the stream is closed`,
      ],
      ["Unread data in one channel of the relay's stream", bytes(WINDOW), "That channel's sender waits"],
      [
        "A DAP message",
        `${bytes(MAX_BODY_BYTES)}, with a header of ${bytes(MAX_HEADER_BYTES)}`,
        "The connection is dropped",
      ],
      ["Unread DAP replies", bytes(MAX_UNSENT_BYTES), "The connection is dropped"],
      [
        "Connections to one editor endpoint",
        `${MAX_CONNECTIONS}, each with ${SILENCE_MS / 1000} s for its first request`,
        "Closed",
      ],
    ]),
  ];
  const introduction =
    "What podbreak bounds, and what happens past each bound. [Terms](../architecture.md#terms) defines lease, " +
    "relay, agent and probe.";
  return `${["# Limits", "<!-- Generated by `npm run docs`. -->", introduction, ...sections].join("\n\n")}\n`;
}
