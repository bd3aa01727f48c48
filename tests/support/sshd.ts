/** A real OpenSSH server on loopback, and the keys, certificates and agent that go with it. */
import { chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { toolPath } from "../../scripts/tools.ts";
import { type Files, type Folder, temporaryFolder } from "./folder.ts";
import { onFreePort } from "./free_port.ts";
import { type ProcessOptions, type Running, startProcess } from "./process.ts";
import { testOnLinux } from "./tools.ts";
import { reachableToolset, SERVER_USER } from "./unprivileged.ts";

export const SSH_PASSWORD = "correct horse";

export interface Sshd extends AsyncDisposable {
  readonly port: number;
  /** The home folder of the accounts `root` and `deploy`. */
  readonly home: Pick<Folder, "path" | "join" | "read" | "exists">;
  log(): string;
}

export interface SshdOptions {
  /** Lines of sshd_config, which win over the defaults. `./` stands for the folder of `files`. */
  readonly settings?: readonly string[];
  /** Written beside sshd_config. One named `host` replaces the host key, and `authorized_keys` lets keys in. */
  readonly files?: Files;
  readonly port?: number;
}

/** The toolset is installed only on Linux. Elsewhere such a test does not exist, so is not skipped. */
export function testWithSshd(name: string, fn: () => Promise<void>): void {
  testOnLinux(name, fn);
}

/** Runs one of OpenSSH's programs, and gives its standard output. */
export async function openssh(argv: readonly string[], dir: string, options?: ProcessOptions) {
  const done = await startProcess([toolPath("openssh", argv[0]!), ...argv.slice(1)], dir, options).finished;
  if (done.code !== 0) throw new Error(done.output);
  return done.stdout;
}

/** Writes the key pair `name` and `name.pub`. */
export function makeSshKey(folder: Folder, name: string, type = "ed25519", ...more: string[]) {
  const size = type === "rsa" ? ["-b", "2048"] : [];
  return openssh(["ssh-keygen", "-q", "-N", "", "-t", type, ...size, "-f", name, ...more], folder.path);
}

/** Writes `NAME-cert.pub`. */
export function certifySshKey(folder: Folder, authority: string, name: string, ...more: string[]) {
  return openssh(["ssh-keygen", "-q", "-s", authority, "-I", name, ...more, `${name}.pub`], folder.path);
}

/** An agent that holds these keys of `folder`, with their certificates. */
export async function startSshAgent(folder: Folder, keys: readonly string[]) {
  const env = { SSH_AUTH_SOCK: folder.join(`agent-${crypto.randomUUID().slice(0, 8)}`) };
  await using stack = new AsyncDisposableStack();
  const agent = startProcess([toolPath("openssh", "ssh-agent"), "-D", "-a", env.SSH_AUTH_SOCK], folder.path);
  await stack.use(agent).waitForOutput("Agent pid");
  await openssh(["ssh-add", ...keys], folder.path, { env });
  return Object.assign(stack.move(), { env });
}

/**
 * It never runs as root, since it would then need an account and a folder of the system. Both of its accounts
 * have the server's own user id, and the password `SSH_PASSWORD`.
 */
export async function startSshd({ settings = [], files = {}, port }: SshdOptions = {}): Promise<Sshd> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await temporaryFolder(files));
  const tools = reachableToolset("openssh", folder);
  const home = folder.join("home");
  const [uid, gid] = [SERVER_USER ?? Deno.uid()!, SERVER_USER ?? Deno.gid()!];
  const hash = (await openssh(["openssl", "passwd", "-6", SSH_PASSWORD], folder.path)).trim();
  const accounts = (rest: string) => ["root", "deploy"].map((name) => `${name}:${rest}\n`).join("");
  mkdirSync(home);
  if (!folder.exists("host")) await makeSshKey(folder, "host");
  folder.write({
    passwd: accounts(`x:${uid}:${gid}::${home}:/bin/sh`),
    shadow: accounts(`${hash}:20000:0:99999:7:::`),
    group: `users:x:${gid}:\n`,
    sshd_config: [
      ...settings.map((line) => line.replaceAll("./", `${folder.path}/`)),
      `HostKey ${folder.join("host")}`,
      `AuthorizedKeysFile ${folder.join("authorized_keys")}`,
      `SshdSessionPath ${join(tools, "libexec", "sshd-session")}`,
      `SshdAuthPath ${join(tools, "libexec", "sshd-auth")}`,
      `SetEnv PATH=${join(tools, "bin")}:/usr/bin:/bin`,
      "PermitOpen 127.0.0.1:*",
      "PermitRootLogin yes",
      "PerSourcePenalties no",
      "MaxStartups 100",
      "StrictModes no",
      "PidFile none",
      "LogLevel VERBOSE",
    ].join("\n"),
  });
  for (const name of [".", "home", "host", ...Object.keys(files)]) chownSync(folder.join(name), uid, gid);
  for (const name of Object.keys(files)) Deno.chmodSync(folder.join(name), 0o600);
  const env = {
    LD_PRELOAD: join(tools, "lib", "libnss_wrapper.so"),
    NSS_WRAPPER_PASSWD: folder.join("passwd"),
    NSS_WRAPPER_SHADOW: folder.join("shadow"),
    NSS_WRAPPER_GROUP: folder.join("group"),
  };
  const listen = async (port: number): Promise<{ port: number; server: Running }> => {
    const args = ["-De", "-f", folder.join("sshd_config"), "-o", `ListenAddress=127.0.0.1:${port}`];
    const server = startProcess([join(tools, "bin", "sshd"), ...args], folder.path, {
      env,
      user: SERVER_USER,
    });
    await stack.use(server).waitForOutput("Server listening");
    return { port, server };
  };
  const started = await (port === undefined ? onFreePort(listen) : listen(port));
  const owned = stack.move();
  return {
    port: started.port,
    home: {
      path: home,
      join: (...names) => join(home, ...names),
      read: (name) => folder.read(join("home", name)),
      exists: (name) => folder.exists(join("home", name)),
    },
    log: started.server.output,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
