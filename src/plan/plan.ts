import * as z from "zod";
import type { Mapping } from "../inspect/source/paths.js";

export const PlanTarget = z.object({
  file_hint: z.string().describe("The file, relative to the source root where it is inside it."),
  rationale: z.string(),
  breakpoint_kind: z.enum(["route", "dependency", "middleware", "startup", "exception", "worker", "service"]),
  file: z.string(),
  line: z.number().int(),
  function: z.string(),
  statement: z.string().describe("The source of the line."),
  remote_file: z.string().nullable(),
  evidence: z.array(z.string()).describe("The lines of the log that point here."),
  confidence: z.enum(["high", "medium", "low"]),
});
export type PlanTarget = z.infer<typeof PlanTarget>;

export const PlanFailure = z.object({
  kind: z.enum(["exception", "request", "timeout", "killed", "boot", "task"]),
  summary: z.string(),
  cause: z.string().optional().describe("The first exception of its chain, if that says more."),
  count: z.number().int(),
  last_seen: z.string().nullable().describe("As the log gives it."),
  instance: z.string().nullable(),
  endpoint: z.string().nullable(),
  task: z.string().nullable(),
});
export type PlanFailure = z.infer<typeof PlanFailure>;

export interface Plan {
  inferred_endpoint: string | null;
  inferred_modules: string[];
  /** The latest first. */
  failures: PlanFailure[];
  /** The best first. */
  targets: PlanTarget[];
  path_mappings: Mapping[];
  notes: string[];
}
