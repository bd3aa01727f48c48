/** Finds the token for a registry's host. */
import { join } from "node:path";
import { quote } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import { childOutput } from "../platform/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { type CliConfig, normalHost, userConfigDirs } from "./cli_config.ts";
import { attempt, isFolder, namesIn } from "./files.ts";
import { PLATFORM } from "./package_source.ts";

async function findHelper(name: string, env: Environment): Promise<string> {
  const program = `terraform-credentials-${name}`;
  const dirs = userConfigDirs(env).flatMap((dir) => [join(dir, "plugins"), join(dir, "plugins", PLATFORM)]);
  for (const dir of dirs) {
    const found = (await namesIn(dir)).findLast((file) => file.replace(/(_v.*|\.exe)$/, "") === program);
    if (found !== undefined && !(await isFolder(join(dir, found)))) return join(dir, found);
  }
  return fail(
    `Cannot find the credentials helper ${quote(name)}`,
    `No program ${program} is in ${dirs.join(", ")}. Install it, or remove the credentials_helper block.`,
  );
}

function tokenIn(answer: string): string | undefined {
  try {
    const { token } = JSON.parse(answer);
    return typeof token === "string" ? token : undefined;
  } catch {
    // The parser's own message would quote the answer.
    throw new Error("Its answer is not a JSON object.");
  }
}

/** Takes the token from `TF_TOKEN_*`, or else from a `credentials` block, or else from the credentials helper. */
export async function findToken(
  config: CliConfig,
  env: Environment,
  host: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const token = config.tokens.get(normalHost(host));
  if (token !== undefined || config.credentialsHelper === undefined) return token;
  const { name, args } = config.credentialsHelper;
  const program = await findHelper(name, env);
  return await attempt(`get a token for ${host} from ${program}`, async (): Promise<string | undefined> => {
    const { success, code, stdout, stderr } = await childOutput({
      program,
      args: [...args, "get", normalHost(host)],
      graceful: signal,
    });
    if (!success) throw new Error(stderr.trim() || `It ended with status ${code}.`);
    return tokenIn(stdout);
  });
}
