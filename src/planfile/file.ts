/** The file of a saved plan: one line with the format version and a checksum, and then the body. */
import { fail } from "../diagnostics/mod.ts";
import { sha256 } from "../platform/mod.ts";
import { plainCodec, type StateCodec } from "../state/mod.ts";
import { decodePlanBody, encodePlanBody } from "./body.ts";
import type { SavedPlan } from "./model.ts";

const MAGIC = "holdfast-plan ";
const VERSION = 1;
const MAX_HEADER_BYTES = 128;
/** The plan files of Terraform and OpenTofu are ZIP archives. */
const ZIP_MAGIC = "PK\x03\x04";

function beginning(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, MAX_HEADER_BYTES));
}

/** Whether the file begins like a plan of holdfast, Terraform or OpenTofu. */
export function looksLikePlan(bytes: Uint8Array): boolean {
  return [MAGIC, ZIP_MAGIC].some((magic) => beginning(bytes).startsWith(magic));
}

export function encodeSavedPlan(saved: SavedPlan, codec: StateCodec = plainCodec): Uint8Array {
  const body = Buffer.concat(encodePlanBody(saved, codec));
  return Buffer.concat([Buffer.from(`${MAGIC}${VERSION} ${sha256(body)}\n`), body]);
}

/** `name` says in errors where the bytes came from. */
export function decodeSavedPlan(bytes: Uint8Array, name: string, codec: StateCodec = plainCodec): SavedPlan {
  const again = 'Make a new one with "holdfast plan -out=FILE".';
  const damaged = (problem: string): never =>
    fail("The saved plan is damaged", `Cannot read ${name}: ${problem}. Nothing was changed. ${again}`);
  const start = beginning(bytes);
  if (start.startsWith(ZIP_MAGIC)) {
    fail(
      "Plan files of Terraform and OpenTofu are not supported",
      `${name} is a ZIP archive, as their plans are, and holdfast reads only its own. ${again}`,
    );
  }
  if (!start.startsWith(MAGIC)) fail("Not a saved plan", `${name} does not begin as a plan does. ${again}`);
  const version = Number(/^\d+/.exec(start.slice(MAGIC.length))?.[0]);
  if (version > VERSION) {
    fail(
      "Unsupported plan version",
      `${name} has format version ${version}, and this holdfast reads version ${VERSION}. ` +
        "Use the release that wrote it, or plan again.",
    );
  }
  const body = bytes.subarray(start.indexOf("\n") + 1);
  const id = sha256(body);
  if (!start.startsWith(`${MAGIC}${VERSION} ${id}\n`)) {
    damaged("it does not match its checksum, so it was cut short or changed");
  }
  try {
    return { ...decodePlanBody(body, codec), id };
  } catch {
    // The cause may quote the text, which holds secrets.
    return damaged("its content is not what its version calls for");
  }
}
