import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  McpError,
  type Prompt,
} from "@modelcontextprotocol/sdk/types.js";
import { PACKAGE_ROOT } from "../package-files.js";

const container = { name: "container", description: "NAME, compose/SERVICE, pod/NAME or deploy/NAME", required: true };

/** Each one's text is the skill's page of the same name. */
const PROMPTS: Prompt[] = [
  {
    name: "failing-request",
    description: "Find out why a request fails in a running service",
    arguments: [container, { name: "request", description: "Such as GET /orders/7; by default, from the logs" }],
  },
  {
    name: "wrong-answer",
    description: "Find out why a request or a job gives a wrong answer, or is slow",
    arguments: [container, { name: "request", description: "Such as POST /orders, or a task's function" }],
  },
  {
    name: "try-a-fix",
    description: "Find a request's bug, and try the fix in the running service",
    arguments: [container, { name: "request", description: "Such as POST /orders" }],
  },
  { name: "hung-service", description: "Find out why a running service hangs", arguments: [container] },
  { name: "slow-service", description: "Find out where a slow service spends its time", arguments: [container] },
  { name: "leaking-service", description: "Find out why a service's memory grows", arguments: [container] },
  {
    name: "failing-test",
    description: "Find out why a pytest test fails",
    arguments: [
      { name: "pytest", description: "The test's node id", required: true },
      { ...container, required: false },
    ],
  },
  { name: "startup-crash", description: "Find out why a container crashes at start-up", arguments: [container] },
];

export function servePrompts(server: Server): void {
  server.registerCapabilities({ prompts: {} });
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: PROMPTS }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params: { name, arguments: given = {} } }) => {
    const prompt = PROMPTS.find((each) => each.name === name);
    if (!prompt) throw new McpError(ErrorCode.InvalidParams, `There is no prompt named ${name}.`);
    const facts = (prompt.arguments ?? []).flatMap(({ name, required }) => {
      if (required && !given[name]) throw new McpError(ErrorCode.InvalidParams, `The argument ${name} is missing.`);
      return given[name] ? [`- ${name}: ${given[name]}`] : [];
    });
    const steps = await readFile(join(PACKAGE_ROOT, "skills/podbreak", `${prompt.name}.md`), "utf8");
    const text = `${steps}\nIn this case:\n\n${facts.join("\n")}\n`;
    return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
  });
}
