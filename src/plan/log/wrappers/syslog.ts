import { STAMP } from "../times.js";
import type { Wrapper } from "./wrapper.js";

const WITH_TIME = new RegExp(String.raw`^(?:<\d+>)?(${STAMP}) [\w.-]+ ([\w./@-]+)\[[\w.-]+\]:(?: |$)`);
/** Without a pid, only syslog's own form of the time tells the prefix from a logger's. */
const WITHOUT_PID = /^([A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d) [\w.-]+ ([a-z][\w./@-]*):(?: |$)/;
/** What is left once an ISO time is off. Heroku has no host, and a dyno's name for the pid. */
const AFTER_TIME = /^()(?:[\w.-]+ )?([a-z][\w./@-]*)\[[\w.-]+\]:(?: |$)/;

/** `Dec 25 15:52:51 host web[812]: text`, from syslog and from `journalctl`. */
export const syslog: Wrapper = (line) => {
  const { text, time } = line;
  const withPid = text.includes("]:")
    ? (WITH_TIME.exec(text) ?? (time === undefined ? null : AFTER_TIME.exec(text)))
    : null;
  const match = withPid ?? WITHOUT_PID.exec(text);
  if (!match?.[2]) return false;
  line.time ??= match[1];
  // Heroku's router logs the requests whose tracebacks the app logs.
  if (!/^(?:app|heroku)$/.test(match[2])) line.origin ||= match[2];
  line.text = line.text.slice(match[0].length);
  return true;
};
