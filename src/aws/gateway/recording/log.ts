/** The records of a create's log. docs/formats.md describes them, and every later release must read them. */
import { type JsonObject, parseJson, stringifyJson } from "../../../values/mod.ts";

/** The name of a request's parameter, and its value. */
export type RequestParameter = readonly [name: string, value: string];

/** A call, without its body. It is stored before a change is sent. */
export interface CallRecord {
  readonly type: "call";
  /** Counts the calls of one log. */
  readonly number: number;
  /** The service, the region, the host and the action. */
  readonly name: string;
  /** Tells calls of one name apart. It leaves out what differs between two runs of the same create. */
  readonly digest: string;
  /** Set for a read that came before the first change. */
  readonly read?: true;
  readonly at_ms: number;
  /** Who called: the account where AWS has said so, and a digest of the access key's id. */
  readonly account?: string;
  readonly key: string;
  readonly token?: RequestParameter;
  /** The parameters that hold a name which the provider made up. */
  readonly generated?: readonly RequestParameter[];
}

/** What AWS answered. It is stored before the provider gets it. */
export interface AnswerRecord {
  readonly type: "answer";
  readonly number: number;
  readonly at_ms: number;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  /** Base64. */
  readonly body: string;
}

export type LogRecord =
  | CallRecord
  | AnswerRecord
  /** The change had no effect: AWS refused it, or it never left this machine. */
  | { readonly type: "refused"; readonly number: number }
  /** AWS did not honour the token when the change was sent again, so it is not sent a third time. */
  | { readonly type: "conflict"; readonly number: number }
  /** The provider made a change without a tag while this create ran. */
  | { readonly type: "untagged" };

/** One call with all that the log says of it. */
export interface LoggedCall {
  readonly call: CallRecord;
  answer?: AnswerRecord;
  outcome?: "refused" | "conflict";
}

/** A create's calls by their numbers. Adding a record twice has the effect of adding it once. */
export class CallLog {
  readonly #calls: Map<number, LoggedCall> = new Map();
  hasUntaggedChange: boolean = false;

  constructor(stored: readonly JsonObject[]) {
    for (const record of stored) this.add(JSON.parse(stringifyJson(record)));
  }

  add(record: LogRecord): void {
    if (record.type === "untagged") return void (this.hasUntaggedChange = true);
    const known = this.#calls.get(record.number);
    if (record.type === "call") this.#calls.set(record.number, known ?? { call: record });
    else if (known && record.type === "answer") known.answer = record;
    else if (known && record.type !== "answer") known.outcome = record.type;
  }

  get nextNumber(): number {
    return this.#calls.keys().reduce((most, number) => Math.max(most, number), 0) + 1;
  }

  get(number: number): LoggedCall | undefined {
    return this.#calls.get(number);
  }

  /** The changes that took effect or may have, in the order in which they were sent. */
  get changes(): LoggedCall[] {
    return [...this.#calls.values()].filter(({ call, outcome }) => !call.read && outcome !== "refused");
  }

  get reads(): LoggedCall[] {
    return [...this.#calls.values()].filter(({ call }) => call.read);
  }
}

export function toJson(record: LogRecord): JsonObject {
  return parseJson(JSON.stringify(record)) as JsonObject;
}
