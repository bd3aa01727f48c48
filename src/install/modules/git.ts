/** Clones with the user's own `git`, so that its credentials, proxies and URL rewrites apply. */
import { quote } from "../../addresses/mod.ts";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import { childOutput } from "../../platform/mod.ts";
import type { Network } from "../discovery.ts";
import { displaySource, invalidSource, type ModulePackage, packageUrl, takeParameters } from "./source.ts";

const SCHEMES: readonly string[] = ["https", "http", "ssh", "git", "file"];
/** Inside a git hook these name the user's own repository, which a checkout would then overwrite. */
const REPOSITORY_VARIABLES =
  /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|(?:ALTERNATE_)?OBJECT_DIRECTOR(?:Y|IES))$/;
/** A ref that git cannot mistake for an option or a refspec. */
const REF = /^(?![-+])[^\s:*?\\]+$/;
const FULL_COMMIT = /^(?:[\da-f]{40}|[\da-f]{64})$/i;

interface Clone {
  readonly url: URL;
  readonly ref?: string;
  /** The `--depth` option, or an empty list to clone the whole history. */
  readonly depth: readonly string[];
  readonly key?: Uint8Array;
}

function parseClone(source: ModulePackage): Clone {
  const refuse = (rule: string): never => invalidSource(source.prefix + source.url, rule);
  const url = packageUrl(source, SCHEMES);
  if (/^(?:-|%2d)/i.test(url.hostname) || /^(?:-|%2d)/i.test(url.username)) {
    refuse("has a host or user that starts with a dash, which ssh would take for an option.");
  }
  const { taken: { ref, depth, sshkey }, rest } = takeParameters(source.query, ["ref", "depth", "sshkey"]);
  if (rest) refuse(`has the parameter ${quote(rest.split(/[=&]/, 1)[0]!)}. git takes ref, depth and sshkey.`);
  if (ref && !REF.test(ref)) refuse(`has the ref ${quote(ref)}, which is not a branch, a tag or a commit.`);
  if (depth && !/^\d{1,9}$/.test(depth)) {
    refuse(`has the depth ${quote(depth)}, which is not a whole number.`);
  }
  let key: Uint8Array | undefined;
  try {
    key = sshkey ? Uint8Array.fromBase64(sshkey) : undefined;
  } catch {
    refuse("has an sshkey that is not Base64. Encode the whole key file.");
  }
  return { url, ref: ref || undefined, depth: Number(depth) > 0 ? [`--depth=${depth}`] : [], key };
}

function withoutCredentials(text: string, { username, password, protocol }: URL): string {
  // Over HTTP, a user without a password is a token.
  const secret = password || (protocol.startsWith("http") ? username : "");
  const shown = text.replace(/(https?:\/\/)[^/\s]*@/gi, "$1");
  return secret ? shown.replaceAll(secret, "***") : shown;
}

/**
 * Clones a repository and its submodules into `dir`. If the source has an `sshkey`, it is written to a file
 * beside `dir`.
 */
export async function cloneRepository(source: ModulePackage, dir: string, network: Network): Promise<void> {
  const { url, ref, depth, key } = parseClone(source);
  const env = Object.fromEntries(
    Object.entries(network.env).filter(([name, value]) =>
      value !== undefined && !REPOSITORY_VARIABLES.test(name)
    ),
  ) as Record<string, string>;
  if (key) {
    await Deno.writeFile(`${dir}.key`, key, { mode: 0o600, createNew: true });
    env.GIT_SSH_COMMAND = `${env.GIT_SSH_COMMAND || "ssh"} -i '${dir.replaceAll("'", "'\\''")}.key'`;
  }
  const summary = `Cannot clone ${displaySource(source.url)}${ref ? ` at ${quote(ref)}` : ""}`;

  /** Runs git. Returns its error output, or undefined if it succeeds. */
  async function tryGit(...args: string[]): Promise<string | undefined> {
    const { signal } = network;
    const output = await childOutput({ program: "git", args, env, graceful: signal }).catch((thrown) =>
      fail(summary, `git did not start (${messageOf(thrown)}). Install it, and put it on PATH.`)
    );
    if (signal?.aborted) fail("Interrupted", 'A download was stopped. Run "holdfast init" again.');
    if (output.success) return undefined;
    return withoutCredentials(output.stderr.trim(), url);
  }
  async function git(...args: string[]): Promise<void> {
    const problem = await tryGit(...args);
    if (problem !== undefined) {
      fail(summary, `Check the address, the ref and your access. git said:\n${problem}`);
    }
  }

  const byName = ref && depth.length > 0 && !FULL_COMMIT.test(ref) && !ref.startsWith("refs/");
  const branch = byName ? [`--branch=${ref}`] : [];
  await git("clone", "--quiet", "--origin=origin", ...depth, ...branch, "--", source.url, dir);
  if (ref && !byName && await tryGit("-C", dir, "checkout", "--quiet", ref, "--") !== undefined) {
    // A clone lacks the commits past its depth, and refs such as those of pull requests.
    await git("-C", dir, "fetch", "--quiet", ...depth, "--", "origin", ref);
    await git("-C", dir, "checkout", "--quiet", "FETCH_HEAD", "--");
  }
  await git("-C", dir, "submodule", "--quiet", "update", "--init", "--recursive", ...depth);
}
