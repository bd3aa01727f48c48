/** Standard input. */
export interface InputStream {
  read(into: Uint8Array): Promise<number | null>;
  isTerminal(): boolean;
  setRaw(raw: boolean, options?: { cbreak: boolean }): void;
}

/** Returns the next line, or undefined at the end of the input or on an abort. A secret is not echoed. */
export type LineReader = (signal: AbortSignal, secret: boolean) => Promise<string | undefined>;

const MAX_LINE_CHARACTERS = 1 << 20;
const CTRL_C_OR_D = ["\x03", "\x04"];

/** Without echo the terminal does no editing either, so the erase keys arrive as characters. */
function applyErasures(typed: string): string {
  const kept: string[] = [];
  for (const character of typed) {
    if (character === "\x7f" || character === "\b") kept.pop();
    else if (character === "\x15") kept.length = 0;
    else kept.push(character);
  }
  return kept.join("");
}

export function createLineReader(input: InputStream): LineReader {
  const decoder = new TextDecoder();
  let buffered = "";

  async function nextLine(raw: boolean): Promise<string | undefined> {
    const chunk = new Uint8Array(4096);
    const lineEnd = raw ? /\r\n?|\n/ : /\r?\n/;
    while (!lineEnd.test(buffered)) {
      if (buffered.length > MAX_LINE_CHARACTERS) return undefined;
      if (raw && CTRL_C_OR_D.some((key) => buffered.includes(key))) return undefined;
      const length = await input.read(chunk).catch(() => null);
      if (length === null && buffered === "") return undefined;
      buffered += length === null ? "\n" : decoder.decode(chunk.subarray(0, length), { stream: true });
    }
    const end = lineEnd.exec(buffered)!;
    const line = buffered.slice(0, end.index);
    buffered = buffered.slice(end.index + end[0].length);
    return raw ? applyErasures(line) : line;
  }

  return async (signal, secret) => {
    if (signal.aborted) return undefined;
    const raw = secret && input.isTerminal();
    const aborted = Promise.withResolvers<undefined>();
    const giveUp = (): void => aborted.resolve(undefined);
    signal.addEventListener("abort", giveUp);
    if (raw) input.setRaw(true, { cbreak: Deno.build.os !== "windows" });
    try {
      return await Promise.race([nextLine(raw), aborted.promise]);
    } finally {
      signal.removeEventListener("abort", giveUp);
      if (raw) input.setRaw(false);
    }
  };
}
