/**
 * Moves through a recording, and gives the stack and the variables at any step. The page runs this too, so it imports
 * only types.
 */
import type { Change, RecordingFile, StoredCall, StoredStep } from "./format.js";

export type Direction = 1 | -1;
/** `in` is the very next step, `over` stays in the call, and `out` goes to its caller. */
export type Stride = "in" | "over" | "out";

/** A call as it was at one of its steps. */
export interface Moment {
  step: number;
  call: number;
  name: string;
  file: string;
  line: number;
}

export type Value = Change & { value: string };

/** Steps are numbered from 1. A step shows the variables before its line has run. */
export class Replay {
  private readonly stepsByCall: number[][];
  private readonly childrenByCall = new Map<number | undefined, number[]>();
  private readonly code = new Map<string, Map<number, string>>();

  constructor(readonly file: RecordingFile) {
    this.stepsByCall = file.calls.map(() => []);
    for (const [index, { call }] of file.steps.entries()) this.stepsByCall[call]?.push(index + 1);
    for (const [index, { parent }] of file.calls.entries()) {
      if (this.stepsOf(index).length === 0) continue;
      if (!this.childrenByCall.get(parent)?.push(index)) this.childrenByCall.set(parent, [index]);
    }
    for (const { file: name, line, source } of file.sources) {
      const lines = this.code.get(name) ?? new Map<number, string>();
      for (const [offset, text] of source.split("\n").entries()) lines.set(line + offset, text);
      this.code.set(name, lines);
    }
  }

  get length(): number {
    return this.file.steps.length;
  }

  step(number: number): StoredStep {
    return required(this.file.steps[number - 1]);
  }

  call(index: number): StoredCall {
    return required(this.file.calls[index]);
  }

  functionOf(call: number): RecordingFile["functions"][number] {
    return required(this.file.functions[this.call(call).function]);
  }

  stepsOf(call: number): readonly number[] {
    return this.stepsByCall[call] ?? [];
  }

  /** With no call, those that no recorded call has made. */
  childrenOf(call?: number): readonly number[] {
    return this.childrenByCall.get(call) ?? [];
  }

  /** The lines of a file that the recording has, by number. */
  linesOf(file: string): ReadonlyMap<number, string> {
    return this.code.get(file) ?? new Map();
  }

  moment(step: number): Moment {
    const { call, line } = this.step(step);
    const { name, file } = this.functionOf(call);
    return { step, call, name, file, line };
  }

  /** Innermost first. Each caller is at its latest step. */
  stack(step: number): Moment[] {
    const stack = [this.moment(step)];
    for (let call = this.call(this.step(step).call).parent; call !== undefined; call = this.call(call).parent) {
      const latest = this.stepsOf(call).findLast((each) => each < step);
      if (latest) stack.push(this.moment(latest));
    }
    return stack;
  }

  /** The call's variables, and the globals that its lines have named so far. */
  variables(step: number): Value[] {
    const values = new Map<string, Change>();
    for (const each of this.stepsOf(this.step(step).call)) {
      if (each > step) break;
      for (const change of this.step(each).changes ?? []) values.set(`${change.global} ${change.name}`, change);
    }
    return [...values.values()].filter((each): each is Value => each.value !== null);
  }

  argumentsOf(call: number): Value[] {
    const values = this.variables(required(this.stepsOf(call)[0]));
    return this.functionOf(call).parameters.flatMap(
      (name) => values.find((each) => each.name === name && !each.global) ?? [],
    );
  }

  /** What the step's line did to the variables. It is not known where folded lines follow. */
  effectOf(step: number): Change[] {
    const steps = this.stepsOf(this.step(step).call);
    const next = this.file.steps[(steps[steps.indexOf(step) + 1] ?? 0) - 1];
    if (!next?.changes || next.folded) return [];
    // A global that the next line is the first to name was not changed by this one.
    const before = next.changes.some(({ global }) => global) ? this.variables(step) : [];
    return next.changes.filter(({ name, global }) => !global || before.some((each) => each.name === name));
  }

  /** Undefined at either end. */
  move(from: number, stride: Stride, direction: Direction): number | undefined {
    const neighbour = this.file.steps[from + direction - 1] && from + direction;
    if (stride === "in") return neighbour;
    const { call: own } = this.step(from);
    for (let call = stride === "out" ? this.call(own).parent : own; call !== undefined; call = this.call(call).parent) {
      const steps = this.stepsOf(call);
      const found = direction > 0 ? steps.find((each) => each > from) : steps.findLast((each) => each < from);
      if (found) return found;
    }
    return this.seek(from, direction, (step) => !this.stack(step).some(({ call }) => call === own));
  }

  seek(from: number, direction: Direction, isWanted: (step: number) => boolean): number | undefined {
    for (let step = from + direction; step >= 1 && step <= this.length; step += direction)
      if (isWanted(step)) return step;
    return undefined;
  }

  /** Whether an exception is first seen at the step. */
  raisesAt(step: number): boolean {
    return this.file.exceptions[this.step(step).exception ?? -1]?.step === step;
  }
}

/** A recording's references are checked when it is read. */
function required<T>(item: T | undefined): T {
  if (item === undefined) throw new Error("The recording has no such step or call.");
  return item;
}
