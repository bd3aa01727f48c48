/**
 * Sends files to `scp -t` on the target, which is all that Terraform and OpenTofu need there. Each record is one
 * line, and the receiver answers it with a zero byte, or with another byte and a line that says what went wrong.
 */
import { asArgument, splitPath } from "./remote_path.ts";
import type { RemoteProcess, SshSession } from "./session.ts";

export type ScpEntry =
  | {
    readonly kind: "file";
    readonly name: string;
    readonly sizeBytes: number;
    open(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  }
  | { readonly kind: "folder"; readonly name: string; readonly entries: readonly ScpEntry[] };

type Chunks = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

interface Sender {
  /** Sends a record or a file's content. */
  send(chunks: Chunks): Promise<void>;
  /** Waits until the receiver has started, and has accepted all that was sent. */
  accepted(): Promise<void>;
}

const MAX_COMPLAINT_CHARACTERS = 2000;

function senderTo({ channel, ended }: RemoteProcess): Sender {
  let [answers, complaints, hasEnded] = ["", "", false];
  // The receiver's first answer says that it has started.
  let unanswered = 1;
  let wake = (): void => {};
  channel.setEncoding("utf8").on("drain", () => wake()).on("data", (text: string) => {
    answers += text;
    wake();
  });
  channel.stderr.on("data", (text) => complaints = (complaints + text).slice(-MAX_COMPLAINT_CHARACTERS));
  ended.then(() => {
    hasEnded = true;
    wake();
  });
  async function until(condition: () => boolean): Promise<void> {
    while (!condition() && !hasEnded) await new Promise<void>((resolve) => wake = resolve);
  }
  async function nextAnswer(): Promise<void> {
    await until(() => answers.startsWith("\0") || /[\n\0]/.test(answers));
    if (answers.startsWith("\0")) return void (answers = answers.slice(1));
    const [line = ""] = answers.split(/[\n\0]/);
    if (answers === "") {
      throw new Error(`${complaints.trim() || "scp ended early"} (${await ended ?? "no error"})`);
    }
    throw new Error(
      line.charCodeAt(0) <= 2 ? line.slice(1) : `The login printed "${line}", which breaks scp`,
    );
  }
  return {
    async send(chunks: Chunks): Promise<void> {
      unanswered++;
      for await (const chunk of chunks) {
        if (hasEnded) break;
        channel.write(chunk);
        await until(() => !channel.writableNeedDrain);
      }
    },
    async accepted(): Promise<void> {
      for (; unanswered > 0; unanswered--) await nextAnswer();
    },
  };
}

/** The content and the zero byte that ends it. Any other length would put the receiver out of step. */
async function* contentOf(file: ScpEntry & { kind: "file" }): AsyncIterable<Uint8Array | string> {
  let sizeBytes = 0;
  for await (const chunk of file.open()) {
    if ((sizeBytes += chunk.length) > file.sizeBytes) break;
    yield chunk;
  }
  if (sizeBytes !== file.sizeBytes) throw new Error(`${file.name} changed while it was read`);
  yield "\0";
}

/**
 * As in Terraform and OpenTofu, the local modes are not kept. An entry costs one round trip: its first record must be
 * accepted, or the receiver would misread what follows, and the answer to its end comes with the next one's.
 */
async function sendEntry(entry: ScpEntry, sender: Sender): Promise<void> {
  if (/[\n\0]/.test(entry.name)) throw new Error(`scp cannot send the name ${JSON.stringify(entry.name)}`);
  await sender.send([`${entry.kind === "file" ? `C0644 ${entry.sizeBytes}` : "D0755 0"} ${entry.name}\n`]);
  await sender.accepted();
  if (entry.kind === "file") return await sender.send(contentOf(entry));
  for (const inner of entry.entries) await sendEntry(inner, sender);
  await sender.send(["E\n"]);
}

/** Puts `entries` into the remote `folder`. If that is missing, scp gives its name to the entry instead. */
export async function upload(
  session: SshSession,
  folder: string,
  entries: readonly ScpEntry[],
): Promise<void> {
  const flags = entries.some(({ kind }) => kind === "folder") ? "-rt" : "-t";
  const process = await session.start(`scp ${flags} ${asArgument(folder, session.platform)}`);
  const sender = senderTo(process);
  try {
    await sender.accepted();
    for (const entry of entries) await sendEntry(entry, sender);
    await sender.accepted();
  } finally {
    process.channel.end();
  }
  const problem = await process.ended;
  if (problem !== undefined) throw new Error(problem);
}

export function uploadBytes(session: SshSession, path: string, bytes: Uint8Array): Promise<void> {
  const { folder, name } = splitPath(path);
  return upload(session, folder, [{ kind: "file", name, sizeBytes: bytes.length, open: () => [bytes] }]);
}
