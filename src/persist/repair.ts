import type { StateWriter } from "../backends/mod.ts";
import { type Diagnostic, warning } from "../diagnostics/mod.ts";
import type { FileSystem } from "../platform/mod.ts";
import type { State, StateCodec } from "../state/mod.ts";
import { fold, type Folded } from "./recovery.ts";
import type { SpoolFile } from "./spool.ts";
import { keepReplaced } from "./state_copy.ts";

export interface RepairOptions {
  readonly writer: StateWriter;
  readonly codec: StateCodec;
  readonly location: string;
  readonly spools: readonly SpoolFile[];
  /** Where the copy of the unusable state goes. */
  readonly dir: string;
  readonly files: FileSystem;
  onWarning(diagnostic: Diagnostic): void;
}

/**
 * The lowest serial that the replacement may have. A state that only fails its digest still has a serial, and
 * serials must not fall.
 */
function leastSerial(codec: StateCodec, bytes: Uint8Array | undefined, lineage: string): number {
  try {
    const old = bytes && codec.decode(bytes, "the state");
    return old?.lineage === lineage ? old.serial + 1 : 0;
  } catch {
    return 0;
  }
}

/**
 * Uses `replacement` in place of a stored state that is unusable. The journal is folded into it, since it
 * holds finished work that a backup lacks. The caller has to store the result.
 */
export async function repair(replacement: State, options: RepairOptions): Promise<Folded> {
  const { writer, codec, location, files, dir } = options;
  const stored = await (writer.salvage ? writer.salvage() : writer.read());
  const folded = fold({ ...stored, state: codec.encode(replacement) }, location, options.spools, codec);
  folded.state.serial = Math.max(folded.state.serial, leastSerial(codec, stored.state, replacement.lineage));
  const copy = stored.state?.length ? await keepReplaced(files, dir, stored.state) : undefined;
  options.onWarning(warning(
    "The stored state was unusable",
    `${location} is being overwritten. ${copy ? `What it held is kept as ${copy}.` : "It held nothing."}`,
  ));
  return folded;
}
