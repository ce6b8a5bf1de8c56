import * as z from "zod";
import { readableTime } from "../../times.js";
import type { ExportFormat } from "./export-format.js";

const JournalEntry = z.object({
  // A message with control characters, such as colours, is given as bytes. One over 4 KiB is null without `--all`.
  MESSAGE: z.union([z.string(), z.array(z.int()).transform((bytes) => Buffer.from(bytes).toString()), z.null()]),
  __REALTIME_TIMESTAMP: z.string().optional(),
  CONTAINER_NAME: z.string().optional(),
  _SYSTEMD_UNIT: z.string().optional(),
  SYSLOG_IDENTIFIER: z.string().optional(),
});

/** `journalctl -o json`, and `-o json-pretty`. */
export const journal: ExportFormat = {
  keys: ["MESSAGE"],
  read(value) {
    const entry = JournalEntry.safeParse(value).data;
    if (entry === undefined) return undefined;
    const { MESSAGE, __REALTIME_TIMESTAMP: time, CONTAINER_NAME, _SYSTEMD_UNIT: unit, SYSLOG_IDENTIFIER } = entry;
    const origin = CONTAINER_NAME ?? unit?.replace(/\.service$/, "") ?? SYSLOG_IDENTIFIER;
    const note = MESSAGE === null ? "journalctl left out long messages. Export them with its --all option." : undefined;
    return [{ text: MESSAGE ?? "", origin, time: time && readableTime(time), note }];
  },
};
