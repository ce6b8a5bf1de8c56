import * as z from "zod";
import { readableTime } from "../../times.js";
import { entriesOfObject } from "../row.js";
import type { ExportFormat } from "./export-format.js";

/** An event of `get-log-events` or `filter-log-events`. */
const Event = z.strictObject({
  timestamp: z.number(),
  message: z.string(),
  logStreamName: z.string().optional(),
  ingestionTime: z.number().optional(),
  eventId: z.string().optional(),
});
/** A row of Logs Insights, from `get-query-results`. */
const InsightsRow = z.array(z.object({ field: z.string(), value: z.string() })).min(1);

export const cloudWatch: ExportFormat = {
  keys: ["ingestionTime", "logStreamName", "@ptr", "@message", "logEvents"],
  read(value) {
    if (Array.isArray(value)) {
      const row = InsightsRow.safeParse(value).data;
      return row && entriesOfObject(Object.fromEntries(row.map((cell) => [cell.field, cell.value])));
    }
    const event = Event.safeParse(value).data;
    return event && [{ text: event.message, origin: event.logStreamName, time: readableTime(event.timestamp) }];
  },
};
