import { sleep } from "../../abort/mod.ts";
import type { OpenFile } from "../../platform/mod.ts";

/** Lets a reader that opened the file just before the rename get past its first bytes. */
const READER_GRACE_MS = 100;
/** After this, the file is cut down so that it does not take up space until the run ends. */
const SHRINK_AFTER_MS = 10_000;
const MAX_KEPT_FILES = 64;
const HEAD_BYTES = 256;
const POISON = '{"version":9}\n';

async function shrink(file: OpenFile): Promise<void> {
  await file.write(new TextEncoder().encode(POISON), 0);
  await file.truncate(POISON.length);
}

/** Changes one digit, so that a reader in the middle of the file still gets all of it. */
async function poison(file: OpenFile): Promise<void> {
  const head = String.fromCharCode(...await file.read(HEAD_BYTES));
  const [prefix] = /^\s*\{\s*"version"\s*:\s*(?=4)/.exec(head) ?? [];
  if (prefix === undefined) await shrink(file);
  else await file.write(new TextEncoder().encode("9"), prefix.length);
}

/**
 * State files that were replaced or removed. A Terraform or OpenTofu that waits for the lock keeps such a
 * file open, and would go on to lock it, apply, and write its state to a file that has no name. So the file
 * is poisoned: it gets a format version that makes those tools stop. It also stays locked, or the waiting
 * tool would remove our lock info as it exits.
 */
export class ReplacedFiles implements Disposable {
  #kept: { readonly file: OpenFile; shrinkAtMs: number }[] = [];

  /** Takes over a locked file. One that still has a name, a hard link of the user's, is left unharmed. */
  async retire(file: OpenFile, hasOtherName: boolean): Promise<void> {
    await using stack = new AsyncDisposableStack();
    stack.use(file);
    if (hasOtherName || !file.mayHaveOtherWriters()) return;
    await sleep(READER_GRACE_MS);
    await poison(file);
    stack.move();
    this.#kept.push({ file, shrinkAtMs: performance.now() + SHRINK_AFTER_MS });
    if (this.#kept.length > MAX_KEPT_FILES) this.#kept.shift()?.file[Symbol.dispose]();
    for (const kept of this.#kept.filter(({ shrinkAtMs }) => shrinkAtMs <= performance.now())) {
      kept.shrinkAtMs = Infinity;
      await shrink(kept.file);
    }
  }

  [Symbol.dispose](): void {
    for (const { file } of this.#kept.splice(0)) file[Symbol.dispose]();
  }
}
