import * as z from "zod";
import { Breakpoint, Stop, Worker } from "../../debugger/shapes.js";
import { HOST, LaunchConfiguration, launchConfiguration } from "../../editor/launch-configuration.js";
import type { TcpAddress } from "../../runtime/address.js";
import type { Call } from "../operation.js";
import type { Address, SessionEntry } from "../sessions.js";
import { string } from "../tags.js";
import { Mapping, Port } from "./target.js";

/** The port that debugpy-mcp's users expect, from the variable that they set it with. */
export const DEFAULT_PORT = Port.catch(5678).parse(Number(process.env.DEBUGPY_MCP_PORT));

/** The arguments that name a session. With one session open they can be left out. */
export const sessionFields = { host: string("text").optional(), port: Port.optional().describe("The session's") };
export const addressFields = { host: z.string(), port: z.int() };
export const threadField = { thread_id: z.int().optional() };

/** The session that a call means. Whatever it has to tell goes into the call's result. */
export function sessionOf(address: Address, call: Call): SessionEntry {
  const entry = call.sessions.require(address);
  call.carry(entry.session.notes);
  return entry;
}

/**
 * The address that a call means, if no session has it. With no session open, it has debugpy-mcp's defaults.
 * Whoever connects to it must ask `call.admit` first.
 */
export function foreignAddress(address: Address, { sessions }: Call): TcpAddress | undefined {
  const isUnnamed = address.host === undefined && address.port === undefined;
  if (sessions.find(address) || (isUnnamed && sessions.all.length > 0)) return undefined;
  return { host: address.host ?? "localhost", port: address.port ?? DEFAULT_PORT };
}

export const launchField = { launch_configuration: LaunchConfiguration.nullable() };

export function launchConfigurationOf({ session, endpoint }: SessionEntry): LaunchConfiguration | null {
  return endpoint ? launchConfiguration(session.options.target, HOST, endpoint.port) : null;
}

export const SessionStatus = z.object({
  ...addressFields,
  method: z.string(),
  connected: z.boolean(),
  stopped_thread_id: z.int().nullable(),
  stopped_frame_id: z.int().nullable(),
  breakpoints: z.array(Breakpoint),
  path_mappings: z.array(Mapping),
  workers: z.array(Worker),
  stops: z.array(Stop),
  skipped_hits: z.int(),
  exit_code: z.int().nullable(),
  ...launchField,
  sessions: z.array(z.object({ ...addressFields, container: z.string() })),
});

export function statusOf(entry: SessionEntry, call: Call): z.infer<typeof SessionStatus> {
  const { session, host, port } = entry;
  const { held, kept, skipped } = session.stops;
  return {
    host,
    port,
    method: "persist",
    connected: session.debuggees.length > 0,
    stopped_thread_id: held[0]?.id ?? null,
    stopped_frame_id: held[0]?.focusFrame ?? null,
    breakpoints: session.breakpoints.list(),
    path_mappings: session.mappings,
    workers: session.workers,
    stops: [...held, ...kept].flatMap((each) => each.toStop() ?? []),
    skipped_hits: skipped,
    exit_code: session.exitCode ?? null,
    launch_configuration: launchConfigurationOf(entry),
    sessions: call.sessions.all.map((each) => ({
      host: each.host,
      port: each.port,
      container: each.session.options.target,
    })),
  };
}
