import { type Environment, IS_WINDOWS } from "../../platform/mod.ts";
import { below } from "../cli_config.ts";
import { readTextIfPresent } from "../files.ts";

interface NetrcEntry {
  /** Undefined for the `default` entry. */
  readonly name?: string;
  login?: string;
  password?: string;
}

function parseNetrc(text: string): NetrcEntry[] {
  const entries = text.replaceAll("\r", "").replace(/^[ \t]*macdef\s.*(?:\n.+)*/gm, "");
  const words = entries.matchAll(/"((?:[^"\\]|\\.)*)"|(?<=^|\s)#.*|(\S+)/gm)
    .map(([, quoted, bare]) => quoted?.replace(/\\(.)/g, "$1") ?? bare).filter((word) => word !== undefined);
  const machines: NetrcEntry[] = [];
  for (const word of words) {
    const value = word === "default" ? undefined : words.next().value;
    if (word === "machine" || word === "default") machines.push({ name: value?.toLowerCase() });
    else if ((word === "login" || word === "password") && machines.length > 0) machines.at(-1)![word] = value;
  }
  return machines;
}

/** Adds the credentials that the user's `.netrc` has for the host, unless the URL has its own. */
export async function withNetrc(url: URL, env: Environment): Promise<URL> {
  const [inHome] = IS_WINDOWS ? below(env.USERPROFILE, "_netrc") : below(env.HOME, ".netrc");
  const path = env.NETRC || inHome;
  if (url.username || url.password || path === undefined) return url;
  const machines = parseNetrc(await readTextIfPresent(path) ?? "");
  const [machine] = [url.host, url.hostname, undefined]
    .flatMap((host) => machines.filter(({ name }) => name === host));
  const signed = new URL(url);
  signed.username = encodeURIComponent(machine?.login ?? "");
  signed.password = encodeURIComponent(machine?.password ?? "");
  return signed;
}
