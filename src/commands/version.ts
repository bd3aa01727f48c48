import manifest from "../../package.json" with { type: "json" };
import { formatProvider } from "../addresses/mod.ts";
import { LANGUAGE_VERSION } from "../config/mod.ts";
import { PLATFORM } from "../install/mod.ts";
import { installedProviders } from "../operations/init.ts";
import { renderJson } from "../ui/mod.ts";
import { printable } from "../wording/mod.ts";
import { type Command, defineCommand } from "./cli/command.ts";
import { switchFlag } from "./flags/flags.ts";

const VERSION: string = manifest.version;

export const command: Command = defineCommand({
  description:
    "Prints the version of holdfast, of the language that it implements, and of this folder's providers.",
  flags: { "json": switchFlag("Print JSON. Its terraform_version is the version of the language.") },
  async run({ flags }, { terminal, dir, cwd, env }): Promise<number> {
    const providers = (await installedProviders({ dir, cwd, env }))
      .map(({ provider, version }) => [formatProvider(provider), version] as const);
    const json = {
      holdfast_version: VERSION,
      terraform_version: LANGUAGE_VERSION,
      platform: PLATFORM,
      provider_selections: Object.fromEntries(providers),
    };
    const text =
      `holdfast v${VERSION}\non ${PLATFORM}\nimplements the language of Terraform v${LANGUAGE_VERSION}\n` +
      providers.map(([name, version]) => `+ provider ${name} v${version}\n`).join("");
    terminal.out(flags.json ? renderJson(json, 2) : printable(text));
    return 0;
  },
});
