import { initialise } from "../../src/install/initialise.ts";
import { type InitEvent, openInstallation, PLATFORM } from "../../src/install/mod.ts";
import { type Files, type Folder, SAFE_ENV } from "../support/mod.ts";

export const LOCK = ".terraform.lock.hcl";
export const WIDGET = { host: "registry.opentofu.org", namespace: "acme", type: "widget" };

export function requiring(version?: string): Files {
  const constraint = version === undefined ? "" : `, version = "${version}"`;
  return {
    "main.tf":
      `terraform {\n required_providers {\n widget = { source = "acme/widget"${constraint} }\n }\n}\n`,
  };
}

/** Unpacked packages in the folder `mirror`. Each program's content is its version. */
export function widgets(versions: string[], host = WIDGET.host, mirror = "mirror"): Files {
  return Object.fromEntries(versions.map((version) => [
    `${mirror}/${host}/acme/widget/${version}/${PLATFORM}/terraform-provider-widget_v${version}`,
    version,
  ]));
}

export async function init(folder: Folder, options: Partial<Parameters<typeof initialise>[0]> = {}) {
  const events: InitEvent[] = [];
  const { warnings } = await initialise({
    dir: folder.path,
    cwd: folder.path,
    env: SAFE_ENV,
    dataDir: ".terraform",
    pluginDirs: ["mirror"],
    upgrade: false,
    onEvent: (event) => events.push(event),
    ...options,
  });
  return { kinds: events.map(({ kind }) => kind), warnings };
}

export function open(folder: Folder) {
  return openInstallation({ dir: folder.path, cwd: folder.path, env: SAFE_ENV, dataDir: ".terraform" });
}

/** The content of the program that a run would start. */
export async function installedWidget(folder: Folder): Promise<string> {
  return Deno.readTextFile(await (await open(folder)).executable(WIDGET));
}
