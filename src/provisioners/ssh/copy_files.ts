/** `file`: copies a text, a file or a folder to the target. */
import { createReadStream } from "node:fs";
import { basename, join, sep } from "node:path";
import { messageOf } from "../../diagnostics/mod.ts";
import { hasUndecodableName } from "../../platform/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { ProvisionerContext } from "../provisioner.ts";
import { splitPath, withSlashes } from "./remote_path.ts";
import { runRemoteTask } from "./remote_task.ts";
import { type ScpEntry, upload, uploadBytes } from "./scp.ts";
import type { SshSession } from "./session.ts";

/** Follows symbolic links. `above` has the real paths of the folders that led here. */
async function readEntry(path: string, above: readonly string[] = []): Promise<ScpEntry> {
  if (hasUndecodableName(path)) throw new Error(`the name of ${path} is not UTF-8`);
  const { isFile, isDirectory, size } = await Deno.stat(path);
  const name = basename(path);
  if (isFile) return { kind: "file", name, sizeBytes: size, open: () => createReadStream(path) };
  if (!isDirectory) throw new Error(`${path} is neither a file nor a folder`);
  const real = await Deno.realPath(path);
  if (above.includes(real)) throw new Error(`${path} is a link to a folder that contains it`);
  const entries: ScpEntry[] = [];
  for await (const inner of Deno.readDir(path)) {
    entries.push(await readEntry(join(path, inner.name), [...above, real]));
  }
  return { kind: "folder", name, entries };
}

function uploadEntry(
  session: SshSession,
  entry: ScpEntry,
  contentsOnly: boolean,
  destination: string,
): Promise<void> {
  if (entry.kind === "file") {
    const { folder, name } = splitPath(destination);
    return upload(session, folder, [{ ...entry, name }]);
  }
  if (!contentsOnly) return upload(session, destination, [entry]);
  // Sent under the destination's name, the folder is made if it is missing. These have no name, but always exist.
  const { folder, name } = splitPath(destination.replace(/\/+$/, ""));
  if (/^(\.{0,2}|[A-Za-z]:)$/.test(name)) return upload(session, destination, entry.entries);
  return upload(session, folder, [{ ...entry, name }]);
}

export function copyFiles(config: Value, context: ProvisionerContext): Promise<string | undefined> {
  return runRemoteTask(config, context, { verbose: false }, async ({ given, settings, connect }) => {
    const written = given.text("destination") ?? given.refuse('"destination" is empty');
    const destination = withSlashes(written, settings.platform);
    const content = given.literal("content");
    const source = content === undefined
      ? given.text("source") ?? given.refuse('"source" is empty')
      : undefined;
    const entry = source && await readEntry(given.resolve(source))
      .catch((thrown) => given.refuse(`Cannot read the source: ${messageOf(thrown)}`));
    // A source that ends in "." has no name of its own either.
    const contentsOnly = /(^|\/)\.?$/.test(source?.replaceAll(sep, "/") ?? "");
    using session = await connect();
    try {
      if (entry) await uploadEntry(session, entry, contentsOnly, destination);
      else await uploadBytes(session, destination, Buffer.from(content!));
    } catch (thrown) {
      throw new Error(`Upload failed: ${messageOf(thrown)}`);
    }
  });
}
