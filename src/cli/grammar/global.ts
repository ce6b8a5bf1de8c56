import { type Command, Option } from "commander";
import type { Mapping } from "../../inspect/source/paths.js";
import { duration, mapping } from "./values.js";

const FORMATS = ["text", "wide", "json", "yaml"] as const;

export interface GlobalFlags {
  source?: string;
  map?: Mapping[];
  namespace?: string;
  context?: string;
  kubeconfig?: string;
  container?: string;
  selector?: string;
  output?: (typeof FORMATS)[number];
  timeout?: number;
  verbose?: boolean;
  pythonBin?: string;
  debugpy?: string;
  allowHelper?: boolean;
  redact?: boolean;
}

export function addGlobalOptions(program: Command): void {
  program
    .option("--source <dir>", "the checkout (default: the working directory)")
    .option("--map <local=remote>", "a path mapping, instead of the derived ones; repeatable", mapping)
    .option("-n, --namespace <name>", "the Kubernetes namespace")
    .option("--context <name>", "the kubeconfig context")
    .option("--kubeconfig <file>", "the kubeconfig file")
    .option("-c, --container <name>", "the container in a pod")
    .addOption(new Option("-o, --output <format>", "how to print results").choices(FORMATS))
    .option("--timeout <duration>", "give up after this long, such as 30, 500ms or 2m", duration)
    .option("--python-bin <path>", "the container's Python, if it is not found")
    .option("--debugpy <path>", "a debugpy wheel or folder to use instead of the packaged one")
    .option("--allow-helper", "allow an ephemeral helper container where ptrace is refused")
    .option("--no-allow-helper", "start no helper container, even on Docker")
    .option("--no-redact", "show secrets instead of masking them")
    .option("-v, --verbose", "show the details of errors");
}
