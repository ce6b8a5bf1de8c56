import { join } from "node:path";
import { expect } from "vitest";
import { mounted } from "../support/libraries.js";
import { load } from "../support/load.js";
import { type Answer, during, type Mcp } from "../support/mcp.js";
import { type App, fixture, markIn, type Service, startContainer } from "../support/service.js";

export const FOLDER = fixture("orders");
export const placeOf = (name: string, mark: string) => markIn(join(FOLDER, name), mark);

export const gunicorn = (application: string, ...flags: string[]): App => ({
  folder: FOLDER,
  command: ["python", "-m", "gunicorn", application, "--bind", "{host}:{port}", "--threads", "8", ...flags],
  workers: 1,
});
export const uvicorn = (application: string, ...flags: string[]): App => ({
  folder: FOLDER,
  command: ["python", "-m", "uvicorn", application, "--host", "{host}", "--port", "{port}", ...flags],
  workers: 1,
});

const PASSWORD = "Tr0ub4dor-horse";
const BASIC = Buffer.from(`ada:${PASSWORD}`).toString("base64");
export const SIGNED_IN = { Authorization: `Basic ${BASIC}`, "Content-Type": "application/json" };
const HEADERS = Object.entries(SIGNED_IN).map(([name, value]) => `${name}: ${value}`);
export const order = (fields: object = {}) => JSON.stringify({ country: "DE", grams: 2500, people: 2, ...fields });
export const ordering = (fields: object = {}) => ({ request: "POST /orders", headers: HEADERS, body: order(fields) });

/** Each is somewhere in `SECRET_REQUEST`, the fixture's code or `ENVIRONMENT`, and is copied to harmless names. */
const SECRETS = [PASSWORD, BASIC, "c4rdPin-77xq", "s3ss10nZx9k2", "qT0ken88aZ", "pc9f3Kq7ZZ41xw", "m4ilPassw0rd"];
export const ENVIRONMENT = { MAIL_PASSWORD: "m4ilPassw0rd" };
export const SECRET_REQUEST = {
  request: "POST /secrets?token=qT0ken88aZ",
  headers: [...HEADERS, "Cookie: theme=dark; sessionid=s3ss10nZx9k2"],
  body: JSON.stringify({ card: { password: "c4rdPin-77xq" } }),
};

/** Not even the start of one, which a cut would leave. */
export function expectNoSecret(text: string): void {
  expect(SECRETS.filter((secret) => text.includes(secret.slice(0, 6)))).toEqual([]);
  expect(text).toContain("[redacted]");
}

/** In a container of that Python, with the fixture's libraries mounted. */
export async function startOrders(version: string, app: App, env: Record<string, string> = {}) {
  const runFlags = ["--memory=1g", "--cpus=2", "--pids-limit=256"];
  return startContainer(await mounted(`orders${version}`, version, { app, env: { ...ENVIRONMENT, ...env }, runFlags }));
}

export const namesOf = ({ calls }: Answer): string[] => calls.map((call: Answer) => call.function.replace(/.*\./, ""));

/** Records `/tagged` beside other requests for the same route, and checks that it has all of its own and none of theirs. */
export async function expectOnlyItsOwn(mcp: Mcp, service: Service): Promise<void> {
  await using others = load(service, "/tagged?tag=theirs");
  for (let round = 0; round < 2; round++) {
    const choice = { container: service.target, only: ["X-Debug: me"] };
    const { recording, notes } = await during(mcp, "record", choice, () =>
      service.get("/tagged?tag=mine", { headers: { "X-Debug": "me" } }),
    );
    const stamps = recording.calls.filter((call: Answer) => call.function === "stamp");
    expect(stamps).toMatchObject(Array(2).fill({ arguments: { tag: "'mine'" }, returned: "'parcel-mine'" }));
    expect(stamps.map(({ depth }: Answer) => depth > 0)).toEqual([true, true]);
    expect((await mcp.call("recording", { recording_id: recording.id, find: "theirs" })).matches).toEqual([]);
    expect([recording.request.status, notes]).toEqual([200, []]);
  }
  expect(await others.stop()).toEqual([200]);
}
