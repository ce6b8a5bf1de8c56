import type { Breakpoint } from "../../debugger/shapes.js";
import { plural } from "../../spelling.js";
import { placeText } from "./capture.js";

export function breakpointText(breakpoint: Breakpoint): string {
  const { id, exception, condition, hit_condition, log_message, hits, dropped, switched_off } = breakpoint;
  const { disabled, condition_errors: errors, condition_error: error } = breakpoint;
  const where = exception ? `on ${exception}` : `at ${placeText(breakpoint)}`;
  const facts = [
    disabled && "disabled",
    hit_condition && `stops at hit ${hit_condition}`,
    (hits > 0 || errors) && plural(hits, "hit"),
    errors && `${plural(errors, "error")}, the last ${error}`,
    dropped && `${plural(dropped, "line")} dropped`,
    switched_off && `switched off: ${switched_off}`,
  ].filter(Boolean);
  return [
    `${log_message ? "Logpoint" : "Breakpoint"} ${id} ${where}`,
    ...(log_message ? [`logs "${log_message}"`] : []),
    ...(condition ? [`if ${condition}`] : []),
    ...(facts.length > 0 ? [`(${facts.join("; ")})`] : []),
  ].join(" ");
}
