import { delimiter, join } from "node:path";
import { type Environment, trustedAuthorities } from "../platform/mod.ts";
import { attempt, namesIn } from "./files.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The usual authorities, with those of the `SSL_CERT_FILE` and `SSL_CERT_DIR` that `env` names. */
export async function trustedCertificates(env: Environment): Promise<string[]> {
  const texts = await trustedAuthorities();
  const file = env.SSL_CERT_FILE;
  if (file) {
    texts.push(await attempt(`read ${file}, which SSL_CERT_FILE names`, () => Deno.readTextFile(file)));
  }
  for (const dir of env.SSL_CERT_DIR?.split(delimiter).filter(Boolean) ?? []) {
    // Such folders also hold subfolders and dangling links.
    for (const name of await namesIn(dir)) {
      texts.push(await Deno.readTextFile(join(dir, name)).catch(() => ""));
    }
  }
  return [...new Set(texts.join("\n").match(CERTIFICATE))];
}
