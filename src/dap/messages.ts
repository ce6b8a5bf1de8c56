import * as z from "zod";

/** The envelopes of the protocol. Whoever handles a command or an event parses what is inside. */

export const DapRequest = z.object({
  type: z.literal("request"),
  seq: z.int(),
  command: z.string(),
  arguments: z.unknown().optional(),
});
export type DapRequest = z.infer<typeof DapRequest>;

export const DapResponse = z.object({
  type: z.literal("response"),
  request_seq: z.int(),
  command: z.string(),
  success: z.boolean(),
  message: z.string().nullish(),
  body: z.unknown().optional(),
});
export type DapResponse = z.infer<typeof DapResponse>;

export const DapEvent = z.object({ type: z.literal("event"), event: z.string(), body: z.unknown().optional() });
export type DapEvent = z.infer<typeof DapEvent>;

export const Message = z.discriminatedUnion("type", [DapRequest, DapResponse, DapEvent]);
