import { z } from "zod";
import { Breakpoint, Stop, Worker } from "../../session/shapes.js";
import type { Call } from "../pipeline/operation.js";
import type { Address, Named } from "../pipeline/sessions.js";
import { Mapping, Port } from "./target.js";

/** The port that debugpy-mcp's users expect, from the variable that they set it with. */
export const DEFAULT_PORT = Port.catch(5678).parse(Number(process.env.DEBUGPY_MCP_PORT));

/** The arguments that name a session. With one session open they can be left out. */
export const sessionFields = { host: z.string().optional(), port: Port.optional() };
export const addressFields = { host: z.string(), port: z.int() };
export const threadField = { thread_id: z.int().optional() };

/** The session that a call means. Whatever it has to tell goes into the call's result. */
export function sessionOf(address: Address, call: Call): Named {
  const named = call.sessions.require(address);
  call.carry(named.session.notes);
  return named;
}

export const stopFields = { stopped: z.boolean(), stop: Stop.nullable() };

export function stopOutcome(stop: Stop | undefined) {
  return { stopped: stop !== undefined && !stop.resumed, stop: stop ?? null };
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
  sessions: z.array(z.object({ ...addressFields, container: z.string() })),
});

export function statusOf({ session, host, port }: Named, call: Call): z.infer<typeof SessionStatus> {
  const { held, kept, skipped } = session.stops;
  return {
    host,
    port,
    method: "persist",
    connected: session.members.length > 0,
    stopped_thread_id: held[0]?.id ?? null,
    stopped_frame_id: held[0]?.focusFrame ?? null,
    breakpoints: session.breakpoints.list(),
    path_mappings: session.mappings,
    workers: session.workers,
    stops: [...held, ...kept].flatMap((each) => each.toStop() ?? []),
    skipped_hits: skipped,
    sessions: call.sessions.all.map((each) => ({
      host: each.host,
      port: each.port,
      container: each.session.options.target,
    })),
  };
}
