import { fail, messageOf } from "../../diagnostics/mod.ts";

/** Reads a file. Returns undefined only if there is no such file; any other failure is an error. */
export async function readIfPresent(path: string): Promise<Uint8Array | undefined> {
  try {
    return await Deno.readFile(path);
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) return undefined;
    return fail("Cannot read a file", `Reading ${path}: ${messageOf(thrown)}`);
  }
}
