import * as z from "zod";

/** The envelopes of the protocol. Whoever handles a command or an event parses what is inside. */

export const Request = z.object({
  type: z.literal("request"),
  seq: z.int(),
  command: z.string(),
  arguments: z.unknown().optional(),
});
export type Request = z.infer<typeof Request>;

export const Response = z.object({
  type: z.literal("response"),
  request_seq: z.int(),
  command: z.string(),
  success: z.boolean(),
  message: z.string().nullish(),
  body: z.unknown().optional(),
});
export type Response = z.infer<typeof Response>;

export const Event = z.object({ type: z.literal("event"), event: z.string(), body: z.unknown().optional() });
export type Event = z.infer<typeof Event>;

export const Message = z.discriminatedUnion("type", [Request, Response, Event]);
