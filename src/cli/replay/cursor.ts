import { PodbreakError } from "../../errors.js";
import { exceptionStops } from "../../recording/outcomes.js";
import { captureAt, sourceAround } from "../../recording/questions.js";
import type { Direction, Moment, Replay, Stride } from "../../recording/replay.js";
import { plural } from "../../spelling.js";
import { colours } from "../terminal.js";
import { exceptionText, placeText, variablesText } from "../text/capture.js";
import { highlightExcerpt } from "../text/highlight.js";
import { indent } from "../text/layout.js";

const { bold, dim } = colours;

const endText = (direction: Direction) => `This is the ${direction > 0 ? "end" : "start"} of the recording.`;

/** Where the prompt is in a recording. Each move gives the text that shows the new place. */
export class Cursor {
  step = 1;
  /** How many calls above the step's own the selected frame is. */
  depth = 0;
  readonly breakpoints: { file: string; line: number }[] = [];

  constructor(readonly replay: Replay) {}

  get frame(): Moment {
    return this.replay.stack(this.step)[this.depth] ?? this.replay.moment(this.step);
  }

  move(stride: Stride, direction: Direction): string {
    const step = this.replay.move(stride === "in" ? this.step : this.frame.step, stride, direction);
    return step ? this.go(step) : endText(direction);
  }

  /** Runs to a breakpoint or an exception that is not routine, or else to that end of the recording. */
  run(direction: Direction): string {
    const exceptions = exceptionStops(this.replay);
    const found = this.replay.seek(this.step, direction, (step) => {
      const { file, line } = this.replay.moment(step);
      const isAtBreakpoint =
        !this.replay.step(step).kind && this.breakpoints.some((each) => each.file === file && each.line === line);
      return isAtBreakpoint || exceptions.has(step);
    });
    if (found) return this.go(found);
    return `${this.go(direction > 0 ? this.replay.length : 1)}\n${endText(direction)}`;
  }

  go(step: number): string {
    const capture = captureAt(this.replay, step);
    Object.assign(this, { step, depth: 0 });
    const { changes = [], folded } = this.replay.step(step);
    const changed = changes.map(({ name, value }) => ({ name, value: value ?? "<deleted>" }));
    return [
      ...(folded ? [dim(`... ${plural(folded, "line")} folded`)] : []),
      `${bold(`Step ${step}`)} of ${this.replay.length} at ${placeText(capture)} in ${capture.function}`,
      highlightExcerpt(sourceAround(this.replay, capture.file, capture.line, 1)),
      ...(changed.length > 0 ? [indent(variablesText(changed))] : []),
      ...(capture.exception ? [exceptionText(capture.exception, capture)] : []),
      ...(capture.returned === undefined ? [] : [`Returned ${capture.returned}`]),
    ].join("\n");
  }

  select(depth: number): string {
    if (!this.replay.stack(this.step)[depth]) return `This is the ${depth < 0 ? "innermost" : "outermost"} frame.`;
    this.depth = depth;
    const { name, file, line } = this.frame;
    return `${placeText({ file, line })} in ${name}\n${highlightExcerpt(sourceAround(this.replay, file, line, 1))}`;
  }

  /** `where` is `FILE:LINE`, a line of this file, or a function. It must be one that the recording passes. */
  addBreakpoint(where: string): string {
    const [, name = this.frame.file, line] = /^(?:(.+):)?(\d+)$/.exec(where) ?? [];
    const step = this.replay.seek(0, 1, (each) => {
      const moment = this.replay.moment(each);
      if (!line) return `.${moment.name}`.endsWith(`.${where}`);
      return (
        moment.line === Number(line) && (`/${moment.file}`.endsWith(`/${name}`) || name.endsWith(`/${moment.file}`))
      );
    });
    if (!step)
      throw new PodbreakError("INVALID_ARGUMENT", `The recording has no step at ${where}.`, {
        hint: "`calls` shows what ran.",
      });
    const place = this.replay.moment(step);
    return `Breakpoint ${this.breakpoints.push(place)} at ${placeText(place)}`;
  }
}
