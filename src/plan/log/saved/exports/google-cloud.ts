import * as z from "zod";
import { entriesOfObject } from "../row.js";
import type { ExportFormat } from "./export-format.js";

const Members = z.record(z.string(), z.unknown());
const LogEntry = z.object({
  timestamp: z.string().optional(),
  textPayload: z.string().optional(),
  jsonPayload: Members.optional(),
  httpRequest: Members.optional(),
  resource: z.object({ labels: z.record(z.string(), z.string()).optional() }).optional(),
  insertId: z.string().optional(),
});

/** Cloud Logging's `LogEntry`, from `gcloud logging read --format=json`, a download or a sink. */
export const googleCloud: ExportFormat = {
  keys: ["textPayload", "jsonPayload", "insertId"],
  read(value) {
    const { timestamp, textPayload, jsonPayload, httpRequest, resource, insertId } =
      LogEntry.safeParse(value).data ?? {};
    if ((textPayload ?? jsonPayload ?? insertId ?? (resource && httpRequest)) === undefined) return undefined;
    const origin = resource?.labels?.pod_name ?? resource?.labels?.service_name;
    return entriesOfObject({ textPayload, ...jsonPayload, httpRequest }, { origin, time: timestamp });
  },
};
