import * as z from "zod";
import { readableTime } from "../../times.js";
import type { ExportFormat } from "./export-format.js";

const Labels = z.record(z.string(), z.unknown());
/** A stream in the answer to `query_range`. */
const Stream = z.object({ stream: Labels, values: z.array(z.tuple([z.string(), z.string()], z.unknown())) });
/** A line from `logcli --output=jsonl`, or from Grafana's download, which calls the labels `fields`. */
const Line = z.object({
  line: z.string(),
  timestamp: z.union([z.string(), z.number()]),
  labels: Labels.optional(),
  fields: Labels.optional(),
});

function originOf(labels: z.infer<typeof Labels> = {}): string | undefined {
  const names = [labels.pod, labels.container, labels.container_name, labels.service_name, labels.app];
  return names.find((name) => typeof name === "string");
}

export const loki: ExportFormat = {
  keys: ["resultType", "values", "labels", "fields"],
  read(value) {
    const stream = Stream.safeParse(value).data;
    const origin = originOf(stream?.stream);
    if (stream) return stream.values.map(([time, text]) => ({ text, origin, time: readableTime(time) }));
    const one = Line.safeParse(value).data;
    return one && [{ text: one.line, origin: originOf(one.labels ?? one.fields), time: readableTime(one.timestamp) }];
  },
};
