import { concealed, openLog } from "../../diagnostics/mod.ts";
import type { ChildEnvironment } from "../../platform/mod.ts";
import { logVariables } from "./environment.ts";
import { parseLogLine } from "./log_line.ts";

/**
 * What a provider prints. holdfast reads all of it, so that the provider never blocks, and keeps a few lines for
 * error messages.
 */
export interface PluginOutput {
  /**
   * Reads `stream` to its end. `onLine` sees each line first, and returns true to keep it out of the log and the
   * report.
   */
  drain(stream: ReadableStream<Uint8Array>, onLine?: (line: string) => boolean): Promise<void>;
  /** Passes text on to the user's log, if `TF_LOG` asks for one. */
  log(text: string): void;
  /** The last lines, or the first ones of a panic, as a paragraph that can end a message. */
  report(): string;
}

const MAX_LINES = 40;
const MAX_LINE_CHARS = 16_384;
const PANIC = /^(?:panic: |fatal error: |SIG[A-Z]+: )/;

export function collectOutput(providerType: string, env: ChildEnvironment): PluginOutput {
  const userLog = openLog(`provider.${providerType}`, env, logVariables(providerType));
  let kept: string[] = [];
  let panicking = false;

  function log(text: string): void {
    if (userLog.error === undefined) return;
    const { level, message } = parseLogLine(text.trimEnd());
    userLog[level]?.(concealed(message));
  }

  function keep(line: string): void {
    log(line);
    // Log entries can hold whole requests, secrets included.
    if (/^\{"@.*"@level":"|^\{"@level":"|^[\d/:. ]*\[(?:TRACE|DEBUG)\]/.test(line)) return;
    // A panic's cause comes first, and may be followed by thousands of lines of stacks.
    if (!panicking && PANIC.test(line)) [panicking, kept] = [true, []];
    if (panicking && kept.length === MAX_LINES) return;
    if (kept.push(concealed(line).slice(0, 500)) > MAX_LINES) kept.shift();
  }

  return {
    log,
    async drain(stream, onLine) {
      const decoder = new TextDecoder();
      let rest = "";
      for await (const chunk of stream) {
        const lines = (rest + decoder.decode(chunk, { stream: true })).split(/\r?\n/);
        rest = lines.pop()?.slice(0, MAX_LINE_CHARS) ?? "";
        for (const line of lines) if (!onLine?.(line)) keep(line);
      }
      if (rest !== "") keep(rest);
    },
    report() {
      const text = kept.join("\n").trim();
      return text === "" ? "It printed nothing." : `It printed:\n\n${text}`;
    },
  };
}
