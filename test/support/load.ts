import type { Service } from "./service.js";

/** Keeps some clients asking for a path. `stop` gives each status or error that they got. */
export function load(service: Service, path: string, clients = 3) {
  const statuses = new Set<unknown>();
  let isOn = true;
  const running = Array.from({ length: clients }, async () => {
    while (isOn) statuses.add(await service.get(path).then(({ status }) => status, String));
  });
  async function stop(): Promise<unknown[]> {
    isOn = false;
    await Promise.all(running);
    return [...statuses];
  }
  return { stop, [Symbol.asyncDispose]: async () => void (await stop()) };
}
