import { cut } from "../../cut.js";
import { visibleText } from "../../probes/requests/visible-text.js";
import type { Request, Response } from "../../probes/shapes.js";
import { timeText } from "../../recording/findings.js";
import { colours } from "../terminal.js";
import { indent } from "./layout.js";

const { bold, dim, red } = colours;
const RESPONSE_CHARS = 400;

export function requestLine({ method, path, status, duration_ms }: Request): string {
  const outcome = status === null ? "not answered after" : `${status >= 400 ? red(status) : status} in`;
  return `${bold(`${method} ${path}`)} → ${outcome} ${timeText(duration_ms)}`;
}

export function requestText(request: Request | undefined): string[] {
  if (!request) return [];
  const headers = Object.entries(request.headers).map(([name, value]) => `${dim(`${name}:`)} ${value}`);
  return ["Request", indent([requestLine(request), ...headers, ...(request.body ? [request.body] : [])].join("\n"))];
}

export function responseText(response: Response | undefined): string[] {
  if (!response) return [];
  const whole = response.body.replace(/\s+/g, " ").trim();
  // The start of a long page is all markup and styles.
  const body = (whole.length > RESPONSE_CHARS && visibleText(whole)) || whole;
  const label = body === whole ? "" : dim("(HTML, as text) ");
  return ["Response", indent(`${response.status} ${label}${cut(body, RESPONSE_CHARS)}`.trim())];
}
