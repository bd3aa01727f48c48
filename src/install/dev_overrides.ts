/**
 * The `dev_overrides` of the CLI configuration, with which developers run a provider from a folder of their own,
 * without versions or checksums.
 */
import { formatProvider, type ProviderAddress, providerIdentity } from "../addresses/mod.ts";
import { type Diagnostic, fail, warning } from "../diagnostics/mod.ts";
import type { CliConfig } from "./cli_config.ts";
import { findExecutable } from "./provider_store.ts";

export function overrideDir(config: CliConfig, provider: ProviderAddress): string | undefined {
  return config.installation?.devOverrides.get(providerIdentity(provider));
}

export async function overrideExecutable(dir: string, provider: ProviderAddress): Promise<string> {
  return await findExecutable(dir, provider) ?? fail(
    `Cannot find the development build of ${formatProvider(provider)}`,
    `${dir} has no program named terraform-provider-${provider.type}. Build it, or correct dev_overrides.`,
  );
}

export function overrideWarnings(config: CliConfig): Diagnostic[] {
  const overrides = [...config.installation?.devOverrides ?? []].map(([name, dir]) => `${name} from ${dir}`);
  return overrides.length === 0 ? [] : [warning(
    "Provider development overrides are in effect",
    `The CLI configuration runs ${overrides.join(", ")}, whatever the lock file says. A state that such a ` +
      "build writes may not suit a published release.",
  )];
}
