import { REDACTED } from "./marks.js";
import { COMMANDS } from "./names.js";

/** Passwords after a short option, such as `mysql -pWORD`, in a command line or in the repr of its words. */

const BETWEEN_WORDS = `(?:["'], ?b?["']| {1,8})`;
const WORD = String.raw`(?<=["'])[^"'\n]+|"[^"\n]+"|'[^'\n]+'|[^\s"']+`;
const NOT_A_SECRET = /^["']?(?:\$|\{\w*\}|%s|\[redacted\])/;

const RULES = COMMANDS.map(({ programs, joined, before }) => {
  const options = [
    ...joined.map((option) => `${option}(?!["'](?:[,\\])]|$))`),
    ...before.map((option) => option + BETWEEN_WORDS),
  ];
  const command = String.raw`(?<![\w.-])(?:${programs.join("|")})(?=["' ])[^\n|;&\]]{0,300}?[ "']`;
  return new RegExp(`(${command}(?:${options.join("|")}))(${WORD})`, "g");
});
const PROGRAM = new RegExp(COMMANDS.flatMap(({ programs }) => programs).join("|"));

export function maskCommands(text: string): string {
  if (!PROGRAM.test(text)) return text;
  const masked = (match: string, command: string, word: string) =>
    NOT_A_SECRET.test(word) ? match : command + REDACTED;
  return RULES.reduce((rest, rule) => rest.replace(rule, masked), text);
}
