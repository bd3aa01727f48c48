import { join } from "node:path";
import { fail } from "../../diagnostics/mod.ts";
import { hasCode, pathFrom, whenNotBusy } from "../../platform/mod.ts";
import { STRING, type Value } from "../../values/mod.ts";
import type { Backend, BackendType, Workspaces } from "../backend.ts";
import { localBackend } from "./backend.ts";
import { step } from "./step.ts";

const DEFAULT_WORKSPACE = "default";
const STATE_FILE = "terraform.tfstate";

function pathSetting(config: Value, name: string, fallback: string, dir: string): string {
  const value = config.kind === "object" ? config.entries.get(name) : undefined;
  const path = value?.kind === "string" ? value.value : fallback;
  if (path === "") {
    fail(
      "Invalid local backend setting",
      `"${name}" is empty. Give a path, or leave it out for ${fallback}.`,
    );
  }
  return pathFrom(dir, path);
}

function workspaceFolder(root: string, name: string): string {
  if (!/^[\w.~$&+=:@-]+$/.test(name) || name === "." || name === "..") {
    fail(
      "Invalid workspace name",
      `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, hyphens and underscores.`,
    );
  }
  return join(root, name);
}

async function listFolders(root: string): Promise<string[]> {
  try {
    const entries = await Array.fromAsync(Deno.readDir(root));
    return entries.filter((entry) => entry.isDirectory).map((entry) => entry.name);
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) return [];
    throw thrown;
  }
}

/**
 * On FAT and on network shares a removed file keeps its name until it is closed. So the folder of a locked
 * state may stay, and is removed afterwards unless another run has filled it.
 */
async function removeFolder(folder: string, options: Deno.RemoveOptions): Promise<void> {
  try {
    await whenNotBusy(() => Deno.remove(folder, options));
  } catch (thrown) {
    if (!hasCode(thrown, "ENOTEMPTY", "ENOENT")) throw thrown;
  }
}

/** A workspace other than the default one is a folder, which taking its lock creates. */
function localWorkspaces(config: Value, dir: string): Workspaces {
  const path = pathSetting(config, "path", STATE_FILE, dir);
  const root = pathSetting(config, "workspace_dir", "terraform.tfstate.d", dir);
  return {
    backend: (name: string): Backend =>
      localBackend({
        path: name === DEFAULT_WORKSPACE ? path : join(workspaceFolder(root, name), STATE_FILE),
      }),
    async list(): Promise<string[]> {
      const names = await step(`listing ${root}`, () => listFolders(root));
      return [DEFAULT_WORKSPACE, ...names.filter((name) => name !== DEFAULT_WORKSPACE).sort()];
    },
    async delete(name: string): Promise<void> {
      if (name === DEFAULT_WORKSPACE) fail("Cannot delete the default workspace", "It always exists.");
      const folder = workspaceFolder(root, name);
      await step(`removing ${folder}`, () => removeFolder(folder, { recursive: true }));
    },
    finishDelete(name: string): Promise<void> {
      const folder = workspaceFolder(root, name);
      return step(`removing ${folder}`, () => removeFolder(folder, { recursive: false }));
    },
  };
}

export function localBackendType(): BackendType {
  const setting = { type: STRING, optional: true };
  return {
    schema: { attributes: new Map([["path", setting], ["workspace_dir", setting]]), blocks: new Map() },
    open: (config: Value, { dir }: { readonly dir: string }): Promise<Workspaces> =>
      Promise.try(() => localWorkspaces(config, dir)),
  };
}
