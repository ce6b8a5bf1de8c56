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
import { sentencesOf } from "../hints.js";
import { OPERATIONS } from "../operations/catalogue.js";
import { PACKAGE_ROOT } from "../package-files.js";
import type { Operation } from "../toolkit/operation.js";
import type { Toolkit } from "../toolkit/toolkit.js";
import { namesOnlyListed, sentencesFor } from "./vocabulary.js";

const { breakpointPlan, heap, launch, patch, profile, record, snapshot, stacks } = OPERATIONS;
const container = { name: "container", description: "NAME, compose/SERVICE, pod/NAME or deploy/NAME", required: true };

/** Each prompt's text is the skill's page of the same name. It is offered only with the tools that it `needs`. */
const PROMPTS: (Prompt & { needs: Operation[] })[] = [
  {
    name: "failing-request",
    needs: [breakpointPlan, snapshot],
    description: "Find out why a request fails in a running service",
    arguments: [container, { name: "request", description: "Such as GET /orders/7; by default, from the logs" }],
  },
  {
    name: "wrong-answer",
    needs: [record],
    description: "Find out why a request or a job gives a wrong answer, or is slow",
    arguments: [container, { name: "request", description: "Such as POST /orders, or a task's function" }],
  },
  {
    name: "try-a-fix",
    needs: [record, snapshot, patch],
    description: "Find a request's bug, and try the fix in the running service",
    arguments: [container, { name: "request", description: "Such as POST /orders" }],
  },
  {
    name: "hung-service",
    needs: [stacks],
    description: "Find out why a running service hangs",
    arguments: [container],
  },
  {
    name: "slow-service",
    needs: [profile],
    description: "Find out where a slow service spends its time",
    arguments: [container],
  },
  {
    name: "leaking-service",
    needs: [heap],
    description: "Find out why a service's memory grows",
    arguments: [container],
  },
  {
    name: "failing-test",
    needs: [launch],
    description: "Find out why a pytest test fails",
    arguments: [
      { name: "pytest", description: "The test's node id", required: true },
      { ...container, required: false },
    ],
  },
  {
    name: "startup-crash",
    needs: [breakpointPlan],
    description: "Find out why a container crashes at start-up",
    arguments: [container],
  },
];

export function servePrompts(server: Server, toolkit: Toolkit): void {
  const prompts = PROMPTS.flatMap(({ needs, ...prompt }) =>
    needs.every((tool) => toolkit.offers(tool)) ? [prompt] : [],
  );
  server.registerCapabilities({ prompts: {} });
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params: { name, arguments: given = {} } }) => {
    const prompt = prompts.find((each) => each.name === name);
    if (!prompt) throw new McpError(ErrorCode.InvalidParams, `There is no prompt named ${name}.`);
    const facts = (prompt.arguments ?? []).flatMap(({ name, required }) => {
      if (required && !given[name]) throw new McpError(ErrorCode.InvalidParams, `The argument ${name} is missing.`);
      return given[name] ? [`- ${name}: ${given[name]}`] : [];
    });
    const page = await readFile(join(PACKAGE_ROOT, "skills/podbreak", `${prompt.name}.md`), "utf8");
    const text = `${stepsFor(page, toolkit)}\nIn this case:\n\n${facts.join("\n")}\n`;
    return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
  });
}

/**
 * The page without the sentences that name an unlisted tool. If that is the first sentence of a step or a paragraph,
 * all of it is left out, since the rest depends on that sentence.
 */
function stepsFor(page: string, toolkit: Toolkit): string {
  let number = 0;
  // Each part begins with the line ends before it.
  const parts = page.trimEnd().split(/(?=\n\n)|(?<!\n)(?=\n\d+\. )/);
  const kept = parts.flatMap((part) => {
    const [, start = "", step = "", body = ""] = /^(\n*)(\d+\. )?(.*)$/s.exec(part) ?? [];
    const text = namesOnlyListed(body, toolkit) ? body : body.replace(/\s+/g, " ");
    if (!namesOnlyListed(sentencesOf(text)[0] ?? "", toolkit)) return [];
    return [`${step ? `${++number === 1 ? "\n\n" : "\n"}${number}. ` : start}${sentencesFor(text, toolkit)}`];
  });
  return `${kept.join("")}\n`;
}
