import { spawn } from "node:child_process";
import { Agent } from "node:http";
import { Duplex } from "node:stream";
import { Tail } from "../tail.js";

/** Reaches an engine through the user's own `ssh`, so that ~/.ssh/config and known hosts apply. */
export class SshAgent extends Agent {
  constructor(private readonly url: URL) {
    super();
  }

  override createConnection(): Duplex {
    const { username, port, hostname } = this.url;
    const options = [...(username ? ["-l", decodeURIComponent(username)] : []), ...(port ? ["-p", port] : [])];
    const host = hostname.replace(/^\[|\]$/g, "");
    const ssh = spawn("ssh", [...options, "-T", "--", host, "docker", "system", "dial-stdio"]);
    const complaint = new Tail();
    ssh.stderr.on("data", (chunk) => complaint.add(chunk));
    const connection = new Duplex({
      read: () => ssh.stdout.resume(),
      write: (chunk, _, done) => ssh.stdin.write(chunk, () => done()),
      final: (done) => ssh.stdin.end(() => done()),
      destroy(error, done) {
        ssh.kill();
        done(error);
      },
    });
    ssh.stdout.on("data", (chunk) => connection.push(chunk) || ssh.stdout.pause());
    ssh.stdin.on("error", () => {}); // the exit status, below, gives a better error
    ssh.on("error", (error) => connection.destroy(error));
    ssh.on("close", (status) =>
      status ? connection.destroy(new Error(complaint.text.trim())) : connection.push(null),
    );
    return connection;
  }
}
