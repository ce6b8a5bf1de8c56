import { installedPackage, isApplicationModule } from "../../../inspect/source/libraries.js";
import { lastPart } from "../../../syntax/names.js";
import type { ExceptionLine, TracebackFrame } from "./logged-exception.js";

/**
 * The evidence that a piece belongs to a traceback. Scores are added up over all pieces, so only their order and rough
 * size matter. They are set by judgement, in four steps, and 0 is for what says nothing either way:
 *
 * - 3 to 4: the source names the thing. One such sign outweighs any weaker one.
 * - 2: a strong habit of code, which has exceptions.
 * - 1 to 1.5: true of most neighbouring frames, also of two workers in the same library.
 * - under 1: only breaks a tie.
 */
export const SCORES = {
  /** The caller's source has the callee's name. The application's names are rarer than a library's `run` or `app`. */
  namesOwnFunction: 4,
  namesLibraryFunction: 3,
  namesModule: 2,
  /** Libraries mostly call themselves, and more often within a file. */
  sameFile: 1.5,
  samePackage: 1,
  /** A process writes a traceback in a burst, so the last writer is a little likelier to be the next. */
  sameWriter: 0.25,
  /** The application calls a library under another name, such as through a decorator or an instance. */
  unnamedLibraryCall: -0.5,
  /** Nothing in the caller's source could lead to the callee. */
  unexplainedCall: -2,
  /** Short of recursion, which names itself, the same line twice is two workers at the same place. */
  sameLineAgain: -3,
  /** A line that raises calls nothing further. */
  callFromRaise: -4,

  /** `raise Name` decides for or against an exception by that name. */
  raisesIt: 4,
  raisesAnother: -4,
  /** The message quotes a name or an operator of the line, or the line recurses before a RecursionError. */
  quotedInMessage: 3,
  /** The line has, or lacks, what it takes to raise a built-in exception, such as a `/` for a ZeroDivisionError. */
  typicalSource: 1,
  untypicalSource: -2,
  /** The exception's class is from the frame's package. */
  raisedInItsPackage: 1,
  /** An exception straight after a header. CPython prints no header without frames, so this is worse than any misfit. */
  noFrames: -6,
};

/** A frame with the facts that scoring needs. Each frame is compared with many others, so they are computed once. */
export interface FrameFacts {
  frame: TracebackFrame;
  isApplication: boolean;
  package: string;
  /** The function's and the module's names, as a caller's source would have them. */
  name: string;
  module: string;
  /** Whether its source calls something that it was given. Filled in when first asked. */
  callsBack: boolean | undefined;
}

export function factsOf(frame: TracebackFrame): FrameFacts {
  const { file, name = "" } = frame;
  const withoutUnderscores = (word: string) => (word.startsWith("_") ? word.replace(/^_+/, "") : word);
  const module = withoutUnderscores(file.slice(file.lastIndexOf("/") + 1, -".py".length));
  return {
    frame,
    isApplication: isApplicationModule(file),
    package: packageOf(file),
    name: withoutUnderscores(name),
    module,
    callsBack: undefined,
  };
}

/** Scores how likely it is that one frame called the other. */
export function callScore(caller: FrameFacts | undefined, callee: FrameFacts | undefined): number {
  if (caller === undefined || callee === undefined) return 0;
  const { source = "", file, line } = caller.frame;
  if (callee.name !== "" && mentions(source, callee.name))
    return callee.isApplication ? SCORES.namesOwnFunction : SCORES.namesLibraryFunction;
  if (line === callee.frame.line && file === callee.frame.file) return SCORES.sameLineAgain;
  if (caller.isApplication && source.startsWith("raise ")) return SCORES.callFromRaise;
  if (callee.module !== "" && mentions(source, callee.module)) return SCORES.namesModule;
  if (!caller.isApplication) {
    if (caller.package === callee.package) return file === callee.frame.file ? SCORES.sameFile : SCORES.samePackage;
    // A library leaves its own code through a callable that it was given.
    caller.callsBack ??= /\*\w|\b(?:app|\w*handler|func|fn|call\w*|\w*response)\(/.test(source);
    return caller.callsBack ? 0 : SCORES.unexplainedCall;
  }
  // Application code nearly always names the application code that it calls.
  if (callee.isApplication) return callee.name.startsWith("<") ? 0 : SCORES.unexplainedCall;
  return source.includes("(") ? SCORES.unnamedLibraryCall : SCORES.unexplainedCall;
}

/** Empty for the standard library. Generated code, such as `<sqlalchemy generated ...>`, goes by its first word. */
function packageOf(file: string): string {
  if (file.startsWith("<")) return /^<(?!frozen|string)(\w+)/.exec(file)?.[1] ?? "";
  return installedPackage(file) ?? "";
}

/** What the source of a line that raises each exception usually holds. */
const TYPICAL_SOURCE: Readonly<Record<string, RegExp>> = {
  KeyError: /\[/,
  IndexError: /\[|pop\(/,
  ZeroDivisionError: /[/%]/,
  AssertionError: /^assert/,
  StopIteration: /next\(/,
  SystemExit: /exit\(|SystemExit/,
};

/** Scores how likely it is that the frame raised the exception. */
export function raiseScore(last: TracebackFrame | undefined, { type, message }: ExceptionLine): number {
  if (last === undefined) return SCORES.noFrames;
  const source = last.source ?? "";
  const name = lastPart(type);
  if (/^raise [\w.]*[A-Z]/.test(source)) return source.includes(name) ? SCORES.raisesIt : SCORES.raisesAnother;
  const operator = /operand type\(s\) for (\S+):/.exec(message)?.[1];
  const words = [...message.matchAll(/'(\w+)'|(\w+)\(\)/g)].map((match) => match[1] ?? match[2] ?? "");
  const isQuoted =
    words.some((word) => mentions(source, word)) || (operator !== undefined && source.includes(operator));
  const typical = Object.hasOwn(TYPICAL_SOURCE, name)
    ? TYPICAL_SOURCE[name]?.test(source)
      ? SCORES.typicalSource
      : SCORES.untypicalSource
    : 0;
  const recurses = name === "RecursionError" && last.name !== undefined && mentions(source, last.name);
  const isItsPackage = type !== name && last.file.includes(`/${type.replace(/[._].*/, "")}`);
  return (isQuoted || recurses ? SCORES.quotedInMessage : 0) + typical + (isItsPackage ? SCORES.raisedInItsPackage : 0);
}

function mentions(source: string, word: string): boolean {
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + 1)) {
    if (!/[A-Za-z0-9]/.test(source[at - 1] ?? "") && !/\w/.test(source[at + word.length] ?? "")) return true;
  }
  return false;
}
