import { readFile } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { type Document, isNode, LineCounter, parseDocument, type YAMLError } from "yaml";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";
import { closest } from "../../spelling.js";
import { EFFECTS } from "./effects.js";
import type { Policy } from "./policy.js";
import { canonicalPattern } from "./targets.js";

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const RATE = /^([1-9]\d*) *\/ *(s|sec|second|m|min|minute|h|hour|d|day)$/;
const RATE_FORM = "Expected calls per second, minute, hour or day, such as 10/minute";

const Rate = z
  .string(RATE_FORM)
  .regex(RATE, RATE_FORM)
  .transform((text) => {
    const [, calls, unit = ""] = RATE.exec(text) ?? [];
    return { calls: Number(calls), seconds: SECONDS[unit.charAt(0)] ?? 1 };
  });

/** An object whose error for an unknown key names the key that was probably meant. */
function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== "unrecognized_keys") return undefined;
      const [key = ""] = issue.keys;
      const meant = closest(key, known);
      return `Unknown key "${key}". ${meant ? `Did you mean "${meant}"?` : `The keys are ${known.join(", ")}`}`;
    },
  });
}

function oneOf<const Word extends string>(words: readonly Word[]) {
  return z.enum(words, { error: ({ input }) => `${JSON.stringify(input)} is not one of ${words.join(", ")}` });
}

const Rule = z.preprocess(
  (rule) => (typeof rule === "string" ? { action: rule } : rule),
  section({
    action: oneOf(["allow", "deny", "approve"]).optional(),
    reason: z
      .string()
      .trim()
      .nullish()
      .transform((reason) => reason ?? undefined),
    rate_limit: Rate.optional(),
  })
    .refine(({ action, rate_limit }) => action ?? rate_limit, "A rule needs an action or a rate_limit")
    .transform((rule) => ({ ...rule, action: rule.action ?? "allow" })),
);

const rulesFor = (names: readonly string[]) =>
  section(Object.fromEntries(names.map((name) => [name, Rule.optional()])));

const Name = z.string().trim().min(1);
const TargetPattern = Name.transform((text, context) => {
  const pattern = canonicalPattern(text);
  if (pattern === undefined)
    context.addIssue(`"${text}" needs its kind, as in container/api, compose/api or deploy/api`);
  return pattern ?? text;
});

const schemaFor = (tools: readonly string[]) =>
  section({
    allow: oneOf(EFFECTS).default("execute"),
    default: Rule.prefault({ action: "allow" }),
    tools: rulesFor(tools.map((name) => `debugpy_${name}`))
      .default({})
      .transform((rules) =>
        Object.fromEntries(Object.entries(rules).map(([name, rule]) => [name.replace(/^debugpy_/, ""), rule])),
      ),
    effects: rulesFor(EFFECTS).default({}),
    targets: z.array(TargetPattern).optional(),
    namespaces: z.array(Name).optional(),
    contexts: z.array(Name).optional(),
    sources: z.array(Name.refine(isAbsolute, "Expected an absolute path")).optional(),
  });

/** Reads YAML or JSON. Whatever is in doubt is an error, since a misread policy would allow too much. */
export async function readPolicy(file: string, tools: readonly string[]): Promise<Policy> {
  const bytes = await readFile(file).catch((cause) => {
    throw invalid(file, `it cannot be read (${messageOf(cause)})`);
  });
  const lineCounter = new LineCounter();
  const text = decode(bytes);
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw invalid(at(problem.pos[0]), explain(problem, text));

  const parsed = schemaFor(tools).safeParse(dataOf(document, file));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue?.path ?? [];
  const node = document.getIn(issue?.code === "unrecognized_keys" ? [...path, issue.keys[0]] : path, true);
  const where = isNode(node) && node.range ? at(node.range[0]) : file;
  throw invalid(where, `${path.length > 0 ? `${path.join(".")}: ` : ""}${issue?.message}`);
}

/** The parser's own words point at the symptom of the usual slips in pasting, and not at their cause. */
function explain({ code, message, pos }: YAMLError, text: string): string {
  const line = text.slice(text.lastIndexOf("\n", pos[0]) + 1).split("\n", 1)[0] ?? "";
  if (code === "MULTIPLE_DOCS") return "it holds several documents";
  if (line.startsWith("```")) return "remove the Markdown fence";
  if (/^\s*\/[/*]/.test(line)) return "a comment starts with #";
  return line.includes("\u00A0") ? "the line has a no-break space" : message;
}

function dataOf(document: Document, file: string): unknown {
  let data: unknown;
  try {
    data = document.toJS();
  } catch (cause) {
    throw invalid(file, messageOf(cause)); // an alias with no anchor
  }
  if (data === null) throw invalid(file, "it is empty");
  return data;
}

/** Windows editors and PowerShell write UTF-16 with a byte order mark, and old editors end lines with CR alone. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
}

function invalid(where: string, problem: string): PodbreakError {
  return new PodbreakError(
    "INVALID_ARGUMENT",
    `Cannot use the policy ${where}: ${problem.replace(/(?<![.?])$/, ".")}`,
    {
      hint: "docs/policy.md describes the format.",
    },
  );
}
