import * as z from "zod";
import type { Listing } from "../runtime/runtime.js";
import { RUNTIMES } from "../runtime/runtimes.js";
import { scopeFields, scopeOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";

export const ContainerRow = z.object({
  id: z.string(),
  name: z.string(),
  image: z.string(),
  status: z.string(),
  ports: z.string(),
  /** What to pass as `container`. */
  target: z.string(),
  namespace: z.string().optional(),
  /** `likely` or `unknown`: a guess from the configuration. */
  python: z.string(),
});

export function containerRow({
  id,
  name,
  image,
  status,
  ports,
  target,
  namespace,
  looksLikePython,
}: Listing): z.infer<typeof ContainerRow> {
  return {
    id,
    name,
    image,
    status,
    ports,
    target,
    ...(namespace && { namespace }),
    python: looksLikePython ? "likely" : "unknown",
  };
}

export const listContainers = operation({
  name: "list_containers",
  description: "Lists Docker containers, or pods if a namespace or context is given.",
  effect: "read",
  input: z.strictObject({
    ...scopeFields,
    all_namespaces: z.boolean().optional(),
    kind: z
      .enum(RUNTIMES.flatMap(({ kinds }) => kinds[0] ?? []))
      .optional()
      .describe("processes: this machine's"),
  }),
  output: z.object({ containers: z.array(ContainerRow) }),
  command: {
    usage: "get [kind]",
    summary: "List what can be debugged: targets (the default), pods or processes",
    examples: ["get", "get -n shop"],
    options: { all_namespaces: ["-A, --all-namespaces", "list the pods of every namespace"] },
  },

  async run(input, call) {
    const listings = await call.list(scopeOf(input, call));
    return { containers: listings.map(containerRow) };
  },
});
