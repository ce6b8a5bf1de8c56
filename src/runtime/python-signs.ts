const WORDS = /python|pypy|\.py\b|gunicorn|uvicorn|hypercorn|granian|daphne|uwsgi|celery|flask|fastapi|django/i;

/** Whether a container's configuration suggests that it runs Python. */
export function looksLikePython(config: {
  image: string;
  command: readonly string[];
  env?: Readonly<Record<string, string>>;
}): boolean {
  const { image, command, env = {} } = config;
  return (
    WORDS.test([image, ...command].join(" ")) || Object.keys(env).some((name) => /^(PYTHON|VIRTUAL_ENV)/.test(name))
  );
}
