const TEST_FILE = /[\\/](?:test_[^\\/]*|[^\\/]*_test|tests|conftest)\.py$/;
const SIDE_FOLDER =
  /^(?:examples?|docs?(?:_src)?|documentation|tests?|testing|\w+[_-](?:tests|examples?)|(?:test|example)[_-]\w+|samples?|demos?|tutorials?|benchmarks?|e2e|fixtures)$/i;

const SERVING_NAME =
  /(?:rout(?:e|er|ing)|url|view(?:set)?|api|main|app|application|handler|endpoint|controller|resource|blueprint|server|[aw]sgi|web|task|dep|dependencie)s?(?:[\\/]|_\w+)?(?:v\d+[\\/])?(?:\w*\.py)$|__init__\.py$/;

/** Whether a file or its folder has a name under which routes, apps and tasks are usually declared. */
export function hasServingName(file: string): boolean {
  return SERVING_NAME.test(file.slice(-60));
}

export function isTest(file: string): boolean {
  return TEST_FILE.test(file);
}

/** The first folder below the root that holds examples, docs or tests. The root itself may lie in such a folder. */
export function sideFolderOf(root: string, file: string): string | undefined {
  if (!file.startsWith(root)) return undefined;
  const parts = file.slice(root.length).split(/[\\/]/).slice(0, -1);
  const at = parts.findIndex((part) => SIDE_FOLDER.test(part));
  return at < 0 ? undefined : file.slice(0, root.length + parts.slice(0, at + 1).join("/").length);
}
