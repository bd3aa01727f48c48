import manifest from "../../package.json" with { type: "json" };
import { formatProvider } from "../addresses/mod.ts";
import { LANGUAGE_VERSION, OPENTOFU_LANGUAGE_VERSION } from "../config/mod.ts";
import { diagnosticsOf } from "../diagnostics/mod.ts";
import { PLATFORM } from "../install/mod.ts";
import { installedProviders } from "../operations/installed_providers.ts";
import { type LinkName, startedAs } from "../platform/mod.ts";
import { renderJson } from "../ui/mod.ts";
import { printable } from "../wording/mod.ts";
import { type Command, defineCommand } from "./cli/command.ts";
import { switchFlag } from "./flags/flags.ts";

const VERSION: string = manifest.version;

const TOOLS: Readonly<Record<LinkName, { readonly product: string; readonly level: string }>> = {
  terraform: { product: "Terraform", level: LANGUAGE_VERSION },
  tofu: { product: "OpenTofu", level: OPENTOFU_LANGUAGE_VERSION },
};

/** Wrappers read the tool and its version from the first line. */
function heading(link: LinkName | undefined): string {
  const { product, level } = TOOLS[link ?? "terraform"];
  return link
    ? `${product} v${level}\non ${PLATFORM}\nimplemented by holdfast v${VERSION}\n`
    : `holdfast v${VERSION}\non ${PLATFORM}\nimplements the language of ${product} v${level}\n`;
}

export const command: Command = defineCommand({
  description:
    "Prints the version of holdfast, of the language that it implements, and of this folder's providers.",
  flags: { "json": switchFlag("Print JSON. Its terraform_version is the version of the language.") },
  async run({ flags }, { terminal, dir, cwd, env }): Promise<number> {
    // Wrappers ask for the version before anything else, so a damaged folder must not fail this command.
    const installed = await installedProviders({ dir, cwd, env }).catch((thrown) => {
      terminal.report(diagnosticsOf(thrown).map((found) => ({ ...found, severity: "warning" })));
      return [];
    });
    const providers = installed.map(({ provider, version }) => [formatProvider(provider), version] as const);
    const link = startedAs();
    const json = {
      holdfast_version: VERSION,
      terraform_version: TOOLS[link ?? "terraform"].level,
      platform: PLATFORM,
      provider_selections: Object.fromEntries(providers),
      ...link === "terraform" && { terraform_outdated: false },
    };
    const text = heading(link) +
      providers.map(([name, version]) => `+ provider ${name} v${version}\n`).join("");
    terminal.out(flags.json ? renderJson(json, 2) : printable(text));
    return 0;
  },
});
