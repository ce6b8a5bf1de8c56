import type { Process } from "./process.js";

/** What multiprocessing and debugpy start for their own use. A fork server is not among them: its forks run jobs. */
const RUNS_NO_JOB = /from multiprocessing\.resource_tracker|debugpy\/adapter\b/;

/** The Python processes below a worker, other than workers, the nearest first. */
export function childrenOf(worker: number, processes: readonly Process[]): Process[] {
  const below = (parent: number) =>
    processes.filter(({ pid, ppid, role }) => ppid === parent && pid !== parent && role !== "worker");
  const found = below(worker);
  for (const { pid } of found) found.push(...below(pid));
  return found.filter(runsJobs);
}

/** The Python processes that belong to no server and no worker, such as a job runner that was exec'd in later. */
export function unrelatedTo(processes: readonly Process[]): Process[] {
  const children = processes.flatMap(({ pid, role }) => (role === "worker" ? childrenOf(pid, processes) : []));
  const others = processes.filter((each) => each.role === "helper" && !each.server && !children.includes(each));
  return others.filter(runsJobs);
}

function runsJobs({ isPython, argv }: Process): boolean {
  return isPython && !RUNS_NO_JOB.test(argv.join(" "));
}
