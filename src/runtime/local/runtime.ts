import type { Runtime } from "../runtime.js";

export const local: Runtime<{ pid: number }> = {
  name: "local",
  forms: [{ usage: "pid/N", meaning: "a process on this machine, with its workers" }],
  kinds: ["processes"],
  isDefault: () => false,
  parse: (text) => (/^pid\/[1-9]\d{0,8}$/.test(text) ? { pid: Number(text.slice("pid/".length)) } : undefined),
  spell: ({ pid }) => `pid/${pid}`,
  connect: async () => (await import("./client.js")).localClient,
};
