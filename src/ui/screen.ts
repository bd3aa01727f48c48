import { sleep } from "../abort/mod.ts";

/** Standard output or standard error. */
export interface OutputStream {
  write(bytes: Uint8Array): Promise<number>;
  isTerminal?(): boolean;
}

/** Both output streams, written in the order of the calls. No call blocks or throws. */
export interface Screen {
  out(text: string): void;
  err(text: string): void;
  /** Keeps these lines below the cursor's line until the next call. Only for a terminal. */
  footer(lines: readonly string[]): void;
  /** Resolves when all text has been written or given up. */
  drained(): Promise<void>;
}

const BUSY_RETRY_MS = 10;
/**
 * The pause between writes to a file or a pipe. Each write wakes another thread, and a large run prints a thousand
 * lines a second. A terminal has no pause, since a child's prompt there could overtake the line that explains it.
 */
const PAUSE_MS = 15;
const ERASE_FROM_CURSOR = "\x1b[J";
/** Moves down a row, and scrolls at the bottom. Unlike a newline, it keeps the column. */
const INDEX = "\x1bD";
const [SAVE_CURSOR, RESTORE_CURSOR] = ["\x1b7", "\x1b8"];
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];

/**
 * Draws below the cursor, and puts the cursor back. A child process may write a prompt at the cursor at any
 * time, so nothing before the cursor is ever drawn on or erased. Unwrapped, each line takes one row.
 */
function drawFooter(lines: readonly string[]): string {
  const makeRoom = `${INDEX.repeat(lines.length)}\x1b[${lines.length}A`;
  const rows = lines.map((line) => `\r\n${line}`).join("");
  return `${makeRoom}${SAVE_CURSOR}${WRAP_OFF}${rows}${WRAP_ON}${RESTORE_CURSOR}`;
}

async function writeAll(stream: OutputStream, text: string): Promise<void> {
  for (let rest = new TextEncoder().encode(text); rest.length > 0;) {
    try {
      rest = rest.subarray(await stream.write(rest));
    } catch (thrown) {
      // A parent such as Node may have made the pipe that we share non-blocking.
      if (!(thrown instanceof Deno.errors.WouldBlock)) throw thrown;
      await new Promise((resolve) => setTimeout(resolve, BUSY_RETRY_MS));
    }
  }
}

/**
 * Writes are asynchronous, so that a reader who stops reading holds up neither signals nor the journal. Text
 * that arrives during one write goes out with the next. A stream that fails is reported once, and is not
 * written again. There is no footer while `isPrompting` says that another program is using the terminal.
 */
export function createScreen(
  stdout: OutputStream,
  stderr: OutputStream,
  onFailure: (cause: unknown) => void,
  isPrompting: () => boolean = (): boolean => false,
): Screen {
  const broken = new Set<OutputStream>();
  let queue: { readonly stream: OutputStream; text: string }[] = [];
  let writing: Promise<void> | undefined;
  let wanted: readonly string[] = [];
  let shown: readonly string[] = wanted;
  const pauses = [stdout, stderr].every((stream) => stream.isTerminal?.() === false);
  /** Fires when someone waits for the text to be written. */
  let hurry = new AbortController();

  function enqueue(into: typeof queue, stream: OutputStream, text: string): void {
    const last = into.at(-1);
    if (last?.stream === stream) last.text += text;
    else if (text !== "") into.push({ stream, text });
  }

  function nextBatch(): typeof queue {
    const batch: typeof queue = [];
    if (shown.length > 0) enqueue(batch, stdout, ERASE_FROM_CURSOR);
    for (const { stream, text } of queue) enqueue(batch, stream, text);
    if (wanted.length > 0) enqueue(batch, stdout, drawFooter(wanted));
    queue = [];
    shown = wanted;
    return batch;
  }

  async function pump(): Promise<void> {
    while (queue.length > 0 || shown !== wanted) {
      for (const { stream, text } of nextBatch()) {
        if (broken.has(stream)) continue;
        await writeAll(stream, text).catch((cause: unknown) => {
          broken.add(stream);
          onFailure(cause);
        });
      }
      if (pauses) await sleep(PAUSE_MS, hurry.signal);
    }
    writing = undefined;
    if (hurry.signal.aborted) hurry = new AbortController();
  }

  function wake(): void {
    writing ??= Promise.resolve().then(pump);
  }

  return {
    out(text: string): void {
      enqueue(queue, stdout, text);
      wake();
    },
    err(text: string): void {
      enqueue(queue, stderr, text);
      wake();
    },
    footer(lines: readonly string[]): void {
      wanted = lines.length > 0 && isPrompting() ? [] : lines;
      wake();
    },
    drained(): Promise<void> {
      if (writing) hurry.abort();
      return writing ?? Promise.resolve();
    },
  };
}
