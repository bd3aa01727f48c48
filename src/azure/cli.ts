/** Tokens from the Azure CLI. holdfast runs `az` itself, so that it gets the run's environment and a watchdog. */
import { type ChildEnvironment, childOutput, IS_WINDOWS, shellCommand } from "../platform/mod.ts";
import { AzureError } from "./errors.ts";
import type { AzureLoginSettings } from "./settings.ts";
import type { AccessToken, TokenSource } from "./token_source.ts";

const TIME_LIMIT_MS = 60_000;

interface CliToken {
  readonly accessToken: string;
  /** In seconds since 1970. Releases before 2.54 have only `expiresOn`, which is in local time. */
  readonly expires_on?: number;
  readonly expiresOn: string;
}

async function az<T>({ given }: AzureLoginSettings, args: readonly string[]): Promise<Partial<T>> {
  const odd = args.find((arg) => !/^[\w.:/ -]+$/.test(arg));
  if (odd !== undefined) throw new AzureError(`${JSON.stringify(odd)} is not a name that az takes`);
  const all = [...args, "--output", "json"];
  // On Windows az is a batch file, which only cmd can start.
  const line = IS_WINDOWS ? shellCommand(`az "${all.join('" "')}"`) : { program: "az", args: all };
  const env = { ...given.env, NoDefaultCurrentDirectoryInExePath: "1" } as ChildEnvironment;
  const urgent = AbortSignal.timeout(TIME_LIMIT_MS);
  const { success, stdout, stderr } = await childOutput({ ...line, env, urgent }).catch((thrown) => {
    if (!(thrown instanceof Deno.errors.NotFound)) throw thrown;
    throw new AzureError("az is not on PATH, and no other way to log in is set up");
  });
  if (urgent.aborted) throw new AzureError(`az did not answer in ${TIME_LIMIT_MS / 1000} s`, true);
  if (!success) throw new AzureError(stderr.trim().replace(/^ERROR: |\.$/g, "") || "az failed");
  try {
    return { ...JSON.parse(stdout) };
  } catch {
    throw new AzureError("az did not print JSON");
  }
}

export function cliTokens(settings: AzureLoginSettings): TokenSource {
  const [subscription, tenant] = [settings.text("subscription_id"), settings.text("tenant_id")];
  // az takes only one of the two. A subscription selects the account too, but a guest may see none.
  const account = subscription ? ["--subscription", subscription] : tenant ? ["--tenant", tenant] : [];
  return {
    method: "the Azure CLI",
    async token(audience: string): Promise<AccessToken> {
      const found = await az<CliToken>(settings, [
        "account",
        "get-access-token",
        "--resource",
        audience,
        ...account,
      ]);
      if (!found.accessToken) throw new AzureError("az printed no token");
      const expiresOnTimestamp = found.expires_on
        ? found.expires_on * 1000
        : Date.parse(found.expiresOn ?? "");
      return { token: found.accessToken, expiresOnTimestamp };
    },
    async subscription(): Promise<string> {
      const { id } = await az<{ id: string }>(settings, ["account", "show"]);
      return id ?? settings.refuse("subscription_id", "is not set, and az has selected no subscription");
    },
  };
}
