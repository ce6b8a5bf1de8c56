/** The DAP requests that a recording answers, by name. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { lookUp, partsOf } from "../../recording/parts.js";
import { requireStep } from "../../recording/questions.js";
import { command } from "../command.js";
import { FrameRange, framesIn } from "../frame-range.js";
import { THREAD, type Viewer } from "./viewer.js";

const MAX_SOURCE_LINES = 1_000_000;

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsStepBack: true,
  supportsFunctionBreakpoints: true,
  supportsEvaluateForHovers: true,
  supportsExceptionInfoRequest: true,
  exceptionBreakpointFilters: [{ filter: "raised", label: "Raised Exceptions", default: true }],
};

const Source = z.object({ path: z.string().optional(), sourceReference: z.int().optional() });
const request = <Args>(schema: z.ZodType<Args>, run: (viewer: Viewer, args: Args) => object | undefined) =>
  command(schema, async (viewer: Viewer, args) => run(viewer, args));
const plain = (run: (viewer: Viewer) => object | undefined) => request(z.object({}), run);

export const initialize = plain(() => CAPABILITIES);
export const attach = plain(({ events }) => void events.push(["initialized", {}]));
export const launch = attach;
export const configurationDone = plain((viewer) => viewer.stop(1, "entry"));
export const disconnect = plain(({ events }) => void events.push(["terminated", {}]));

export const setBreakpoints = request(
  z.object({ source: Source, breakpoints: z.array(z.object({ line: z.int() })).default([]) }),
  (viewer, { source, breakpoints }) => {
    const { replay } = viewer;
    const file = viewer.fileOf(source);
    if (file !== undefined)
      viewer.breakpoints.set(
        file,
        breakpoints.map(({ line }) => line),
      );
    const passes = (line: number) =>
      replay.seek(0, 1, (step) => replay.step(step).line === line && replay.moment(step).file === file);
    return {
      breakpoints: breakpoints.map(({ line }) =>
        passes(line)
          ? { verified: true, line }
          : { verified: false, line, message: "The recording has no step at this line." },
      ),
    };
  },
);

export const setFunctionBreakpoints = request(
  z.object({ breakpoints: z.array(z.object({ name: z.string() })) }),
  (viewer, { breakpoints }) => {
    const { replay } = viewer;
    const calls = breakpoints.map(({ name }) =>
      [...replay.file.calls.keys()].filter((call) => `.${replay.functionOf(call).name}`.endsWith(`.${name}`)),
    );
    viewer.entries = new Set(calls.flat().flatMap((call) => replay.stepsOf(call).slice(0, 1)));
    return { breakpoints: calls.map(({ length }) => ({ verified: length > 0 })) };
  },
);

export const setExceptionBreakpoints = request(z.object({ filters: z.array(z.string()) }), (viewer, { filters }) => {
  viewer.stopsAtExceptions = filters.includes("raised");
  return undefined;
});

export const next = plain((viewer) => viewer.move("over", 1));
export const stepIn = plain((viewer) => viewer.move("in", 1));
export const stepOut = plain((viewer) => viewer.move("out", 1));
export const stepBack = plain((viewer) => viewer.move("over", -1));
export const reverseContinue = plain((viewer) => viewer.run(-1));
export const pause = plain((viewer) => viewer.stop(viewer.step, "pause"));

const resume = plain((viewer) => {
  viewer.run(1);
  return { allThreadsContinued: true };
});

export { resume as continue };

export const threads = plain(({ replay }) => {
  const { request } = replay.file;
  return { threads: [{ id: THREAD, name: request ? `${request.method} ${request.path}` : replay.moment(1).name }] };
});

export const stackTrace = request(FrameRange, (viewer, range) => {
  const frames = viewer.replay
    .stack(viewer.step)
    .map(({ step, name, file, line }) => ({ id: step, name, line, column: 1, source: viewer.sourceOf(file) }));
  return framesIn(range, frames);
});

export const scopes = request(z.object({ frameId: z.int() }), (viewer, { frameId }) => {
  const { replay } = viewer;
  const values = replay.variables(requireStep(replay, frameId));
  const { kind, call } = replay.step(frameId);
  const returned = kind === "return" ? [{ name: "(returned)", value: replay.call(call).returned ?? "" }] : [];
  const lists = {
    Locals: [...returned, ...values.filter((each) => !each.global)],
    Globals: values.filter((each) => each.global),
  };
  return {
    scopes: Object.entries(lists).map(([name, parts]) => ({
      name,
      variablesReference: viewer.reference(parts),
      expensive: false,
    })),
  };
});

export const variables = request(z.object({ variablesReference: z.int() }), (viewer, { variablesReference }) => ({
  variables: viewer.variables(variablesReference),
}));

export const evaluate = request(
  z.object({ expression: z.string(), frameId: z.int().optional() }),
  (viewer, { expression, frameId }) => {
    const result = lookUp(
      viewer.replay.variables(requireStep(viewer.replay, frameId ?? viewer.step)),
      expression.trim(),
    );
    if (result !== undefined) return { result, variablesReference: viewer.reference(partsOf(result)) };
    throw new PodbreakError("EVALUATION_FAILED", "The recording has no such value here, and it runs no code.", {
      hint: "",
    });
  },
);

export const exceptionInfo = plain(({ replay, step }) => {
  const raised = replay.file.exceptions[replay.step(step).exception ?? -1];
  if (!raised) throw new PodbreakError("INVALID_ARGUMENT", "No exception is raised at this step.", { hint: "" });
  return {
    exceptionId: raised.type,
    description: raised.message,
    breakMode: raised.handled ? "always" : "userUnhandled",
  };
});

export const source = request(
  z.object({ source: Source.optional(), sourceReference: z.int().optional() }),
  (viewer, args) => {
    const lines = viewer.replay.linesOf(
      viewer.fileOf({ ...args.source, sourceReference: args.source?.sourceReference ?? args.sourceReference }) ?? "",
    );
    const length = Math.min([...lines.keys()].at(-1) ?? 0, MAX_SOURCE_LINES);
    return {
      content: Array.from({ length }, (_, index) => lines.get(index + 1) ?? "").join("\n"),
      mimeType: "text/x-python",
    };
  },
);
