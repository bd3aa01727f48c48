/** Decides where each provider may come from. */
import { join, resolve } from "node:path";
import type { ProviderAddress } from "../addresses/mod.ts";
import { type Diagnostic, fail } from "../diagnostics/mod.ts";
import { type Environment, IS_WINDOWS } from "../platform/mod.ts";
import { below } from "./cli_config.ts";
import type { Network } from "./discovery.ts";
import { fileMirror, mirrorHolds } from "./file_mirror.ts";
import { isFolder } from "./files.ts";
import { type InstallationMethod, methodServes } from "./installation_methods.ts";
import { networkMirror } from "./network_mirror.ts";
import { ociMirror } from "./oci/mirror.ts";
import type { PackageSource } from "./package_source.ts";
import { registry } from "./registry.ts";

export type SourceChoice = (provider: ProviderAddress) => Promise<readonly PackageSource[]>;

export interface SourceOptions {
  readonly dir: string;
  /** Where holdfast was started, before `-chdir`. */
  readonly cwd: string;
  /** File system mirrors that replace all other sources. A relative path starts at `dir`. */
  readonly pluginDirs: readonly string[];
}

function systemMirrors(env: Environment): string[] {
  if (IS_WINDOWS) {
    return [...below(env.APPDATA, "terraform.d"), ...below(env.APPDATA, "HashiCorp", "Terraform")];
  }
  const personal = below(env.HOME, ".terraform.d");
  if (Deno.build.os === "darwin") {
    return [
      ...personal,
      ...[env.HOME, "/"].flatMap((base) => below(base, "Library/Application Support/io.terraform")),
    ];
  }
  const dataDirs = [
    env.XDG_DATA_HOME || below(env.HOME, ".local", "share")[0],
    ...(env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":"),
  ];
  return [
    ...personal,
    ...dataDirs.flatMap((base) => [...below(base, "opentofu"), ...below(base, "terraform")]),
  ];
}

export async function chooseSources(
  { dir, cwd, pluginDirs }: SourceOptions,
  network: Network,
  warn: (diagnostic: Diagnostic) => void,
): Promise<SourceChoice> {
  const roots = pluginDirs.map((pluginDir) => resolve(dir, pluginDir));
  for (const root of roots) {
    if (!(await isFolder(root))) fail("Invalid -plugin-dir", `${root} is not a folder. Check the path.`);
  }
  const open = (method: InstallationMethod, host: string): PackageSource => {
    switch (method.kind) {
      case "direct":
        return registry(network, host, warn, method);
      case "filesystem_mirror":
        return fileMirror(method.location);
      case "network_mirror":
        return networkMirror(network, method.location, method);
      case "oci_mirror":
        return ociMirror(network, method);
    }
  };
  return async (provider: ProviderAddress): Promise<PackageSource[]> => {
    if (roots.length > 0) return roots.map((root) => fileMirror(root));
    const methods = network.config.installation?.methods;
    if (methods) {
      return methods.filter((one) => methodServes(one, provider)).map((one) => open(one, provider.host));
    }
    const holding: PackageSource[] = [];
    for (const base of [join(cwd, "terraform.d"), ...systemMirrors(network.env)]) {
      if (await mirrorHolds(join(base, "plugins"), provider)) holding.push(fileMirror(join(base, "plugins")));
    }
    return holding.length > 0 ? holding : [registry(network, provider.host, warn)];
  };
}
