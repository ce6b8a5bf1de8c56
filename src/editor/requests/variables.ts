import type { DebugProtocol } from "@vscode/debugprotocol";
import * as z from "zod";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import type { Variable } from "../../probes/shapes.js";
import { command } from "../command.js";
import type { EditorState } from "../editor-state.js";
import type { VariableList } from "../references.js";

/** A longer list ends in an entry that expands to the rest. */
const LISTED_AT_ONCE = 300;
const EVALUATION_S = 30;
/** The time limit for hovers and watches, which an editor evaluates by itself. */
const AUTOMATIC_EVALUATION_S = 3;

const NAME = /^(?!(?:True|False|None)$)[\p{L}_][\p{L}\p{N}_]*$/u;
const LITERAL = /^(?:-?\d+|True|False|None|b?(["']).*\1)$/s;
const InFrame = z.object({ frameId: z.int().optional() });

export const scopes = command(z.object({ frameId: z.int() }), async ({ session, references }, { frameId: frame }) => {
  const held = session.stopOf({ frame });
  const reference = (scope: VariableList["scope"]) => references.ofListing({ held, frame, scope, start: 0 });
  const both: DebugProtocol.Scope[] = [
    { name: "Locals", presentationHint: "locals", variablesReference: reference("locals"), expensive: false },
    { name: "Globals", variablesReference: reference("globals"), expensive: false },
  ];
  return { scopes: both };
});

export const variables = command(z.object({ variablesReference: z.int() }), async (editor, { variablesReference }) => {
  const listing = editor.references.listing(variablesReference);
  const { found, next } = await list(editor, listing);
  const shown = found.map((variable): DebugProtocol.Variable => {
    const evaluateName = variable.virtual ? undefined : expressionFor(listing, variable.name);
    const hint = variable.virtual && { presentationHint: { kind: "virtual", attributes: ["readOnly"] } };
    return { name: variable.name, ...presented(editor, listing, variable, evaluateName), evaluateName, ...hint };
  });
  shown.unshift(...ofStop(editor, listing));
  if (next !== undefined) {
    const rest = editor.references.ofListing({ ...listing, start: next });
    shown.push({ name: "more", value: `from ${next}`, variablesReference: rest });
  }
  return { variables: shown };
});

export const evaluate = command(
  InFrame.extend({ expression: z.string().min(1).max(100_000), context: z.string().optional() }),
  async (editor, { frameId, expression, context }) => {
    const seconds = context === "hover" || context === "watch" ? AUTOMATIC_EVALUATION_S : EVALUATION_S;
    const { value, ...rest } = await run(editor, frameId, expression, seconds);
    return { result: value, ...rest };
  },
);

export const setExpression = command(
  InFrame.extend({ expression: z.string(), value: z.string() }),
  (editor, { frameId, expression, value }) => assign(editor, frameId, expression, value),
);

export const setVariable = command(
  z.object({ variablesReference: z.int(), name: z.string(), value: z.string() }),
  async (editor, { variablesReference, name, value }) => {
    const listing = editor.references.listing(variablesReference);
    // A local of the same name would take a plain assignment.
    const isGlobal = listing.scope === "globals" && listing.ref === undefined;
    const target = isGlobal ? `__import__("sys").modules[__name__].${name}` : expressionFor(listing, name);
    if (target !== undefined) return assign(editor, listing.frame, target, value);
    throw new PodbreakError("INVALID_ARGUMENT", `No expression names ${name}.`, { hint: "Assign it in the console." });
  },
);

export const completions = command(
  InFrame.extend({ text: z.string(), column: z.int(), line: z.int().default(1) }),
  async (editor, args) => {
    const held = editor.session.stopOf({ frame: args.frameId });
    const typed = args.text.split("\n")[args.line - 1]?.slice(0, args.column - 1) ?? "";
    const names = await held.complete(args.frameId ?? held.focusFrame, typed, editor.signal);
    return { targets: names.map((label) => ({ label, type: "variable" })) };
  },
);

/** The stop's return value and exception come first among the stopped frame's locals. */
function ofStop(editor: EditorState, listing: VariableList): DebugProtocol.Variable[] {
  const { held, frame, scope, ref, start } = listing;
  if (frame !== held.focusFrame || scope !== "locals" || ref !== undefined || start > 0) return [];
  const entry = (name: string, variable: Variable, evaluateName: string) => ({
    name,
    ...presented(editor, listing, variable, evaluateName),
    evaluateName,
    presentationHint: { attributes: ["readOnly"] },
  });
  return [
    ...(held.returned ? [entry(`(return) ${held.returned.name}`, held.returned, "__return__")] : []),
    ...(held.raised ? [entry("__exception__", held.raised, "__exception__")] : []),
  ];
}

async function list({ signal, options }: EditorState, { held, start, ...of }: VariableList) {
  const found: Variable[] = [];
  let next: number | undefined = start;
  while (next !== undefined && found.length < LISTED_AT_ONCE) {
    const page = await held.variables(
      of,
      { start: next, count: LISTED_AT_ONCE - found.length },
      signal,
      options.masked,
    );
    found.push(...page.variables);
    next = page.next;
    if (page.variables.length === 0) break;
  }
  return { found, next };
}

async function run(editor: EditorState, frameId: number | undefined, expression: string, seconds: number) {
  const held = editor.session.stopOf({ frame: frameId });
  const frame = frameId ?? held.focusFrame;
  const { result, output } = await held
    .evaluate(frame, expression, seconds, editor.signal, editor.options.masked)
    .catch((error) => {
      editor.events.print(String(toPodbreakError(error).details.output ?? ""));
      throw error;
    });
  editor.events.print(output);
  if (!result) return { value: "", variablesReference: 0 };
  return presented(editor, { held, frame, scope: "locals", start: 0 }, result, `(${expression})`);
}

async function assign(editor: EditorState, frameId: number | undefined, target: string, value: string) {
  await run(editor, frameId, `${target} = ${value}`, EVALUATION_S);
  return run(editor, frameId, target, EVALUATION_S);
}

function presented(
  { references }: EditorState,
  listing: VariableList,
  { value, type, ref }: Variable,
  parent: string | undefined,
) {
  const variablesReference = ref === undefined ? 0 : references.ofListing({ ...listing, ref, parent, start: 0 });
  return { value, type, variablesReference };
}

/** Children are named by attribute, by index, or by a key as Python writes it. */
function expressionFor({ ref, parent }: VariableList, name: string): string | undefined {
  if (ref === undefined) return NAME.test(name) ? name : undefined;
  if (parent === undefined) return undefined;
  return NAME.test(name) ? `${parent}.${name}` : LITERAL.test(name) ? `${parent}[${name}]` : undefined;
}
