/**
 * Records the calls of one create, and answers them from the log when the create is run again.
 *
 * | the call                       | the log has                  | so                                            |
 * |--------------------------------|------------------------------|-----------------------------------------------|
 * | a read before the first change | its answer                   | replay: it may have checked that a name is free |
 * | any other read                 |                              | send it; `identify` first refuses it once     |
 * | a change                       | its answer                   | replay                                        |
 * | a change                       | a token and no answer        | send it with that token, or look the object up |
 * | a later change                 | no token and no answer       | send it again, as the SDK itself would        |
 * | a change                       | nothing                      | store the call, send it, store the answer     |
 *
 * Only the mode `perform` sends a change. A log of another account or endpoint answers nothing.
 */
import { Readable } from "node:stream";
import { messageOf } from "../../../diagnostics/mod.ts";
import type { RecordingOptions, RecordingSummary } from "../../../gateway/mod.ts";
import { sha256 } from "../../../platform/mod.ts";
import { impliedType, stringifyJson, unknownAsNull, valueToJson } from "../../../values/mod.ts";
import type { AwsProviderBlock } from "../provider_block.ts";
import { type Call, errorCodeOf, isThrottled, ownError, wasNeverSent } from "../call.ts";
import { bodyText, type ProxiedResponse, withBody } from "../http.ts";
import { createBlanker } from "./blanking.ts";
import { findByReference, needsLookup } from "./caller_reference.ts";
import { type Fingerprint, fingerprintOf, type Inputs } from "./fingerprint.ts";
import {
  type AnswerRecord,
  CallLog,
  type CallRecord,
  type LoggedCall,
  type LogRecord,
  type RequestParameter,
  toJson,
} from "./log.ts";
import { isHonoured, withToken } from "./tokens.ts";

export interface RecordingContext {
  readonly block: Pick<AwsProviderBlock, "endpoints" | "identities" | "principal">;
  /** Sends a call as the provider signed it, or merges it with others. */
  send(call: Call): Promise<ProxiedResponse>;
  /** Signs a call that the gateway has changed, and sends it. */
  compose(call: Call): Promise<ProxiedResponse>;
}

/** How long after a create a read may still miss the object. */
const CONSISTENCY_MS = 10_000;
/** How often one call is refused before its provider counts as stalled. */
const MAX_REFUSALS = 3;
const NOT_FOUND = /NotFound|NoSuch|NotExist|NonExistent/;
/** AWS knows the token or the name, and does not return the object. */
const CONFLICT = /Exist|Mismatch|Conflict|Duplicate|InUse/;
/**
 * A repeated call of these kinds is refused if its first try went through, and the provider needs nothing from its
 * answer. `refusal` matches the error's code, followed by its body.
 */
const ALREADY_DONE = [
  {
    action: /^(Attach|Authorize|Add|Enable|Register)|^Create\w*(Entry|Route)$/,
    refusal: /^\S*(Already|Duplicate)/,
  },
  { action: /^Revoke/, refusal: /^InvalidPermission\.NotFound / },
  // A profile holds one role, and this create has made the profile.
  { action: /^AddRoleToInstanceProfile$/, refusal: /^LimitExceeded/ },
  { action: /^UpdateTimeToLive$/, refusal: /TimeToLive is already enabled/ },
];
const NOT_REPLAYED = /^(date|content-length|server|set-cookie)$/;

function responseOf({ status, headers, body }: AnswerRecord): ProxiedResponse {
  return withBody({ status, headers, body: Buffer.of() }, Buffer.from(body, "base64"));
}

/** Whether AWS certainly did nothing. After an error of its own it may have done the work all the same. */
function isRefusal(response: ProxiedResponse): boolean {
  return (response.status >= 300 && response.status < 500 && response.status !== 408) ||
    isThrottled(response);
}

/** The same for a call and its repetitions. */
function keyOf({ name, digest }: Fingerprint): string {
  return `${name} ${digest}`;
}

export class CreateRecording {
  readonly #context: RecordingContext;
  readonly #options: RecordingOptions;
  readonly #inputs: Inputs;
  readonly #log: CallLog;
  /** The first change of an earlier run that took effect or may have. */
  readonly #inherited: LoggedCall | undefined;
  /** The changes that the provider has had an answer to, or is waiting for, in this run. */
  readonly #taken: Set<LoggedCall> = new Set();
  /** Reads before the first change, by their digests. They are stored with that change, in one write. */
  readonly #earlyReads: Map<string, { call: Omit<CallRecord, "number">; response: ProxiedResponse }> =
    new Map();
  readonly #missed: Set<string> = new Set();
  /** How often each call has been refused. */
  readonly #refusals: Map<string, number> = new Map();
  readonly #stall: PromiseWithResolvers<void> = Promise.withResolvers();
  readonly #onTheWire: Set<Promise<unknown>> = new Set();
  #reachedChange: boolean = false;
  /** Whether the provider has been told that a change succeeded. */
  #accepted: boolean = false;
  #notFound: boolean = false;
  #renamed: boolean = false;
  /** Why the log cannot be used. */
  #obstacle: string | undefined;

  constructor(context: RecordingContext, options: RecordingOptions) {
    const { planned, block, secrets, log } = options;
    this.#context = context;
    this.#options = options;
    const plannedText = stringifyJson(valueToJson(unknownAsNull(planned), impliedType(block)));
    this.#inputs = { plannedText, blank: createBlanker(secrets) };
    this.#log = new CallLog(log);
    this.#inherited = this.#log.changes.find(({ answer }) => answer) ?? this.#log.changes[0];
  }

  /** The names that the provider made up in earlier runs. */
  get generated(): RequestParameter[] {
    return this.#log.changes.flatMap(({ call }) => call.generated ?? []);
  }

  get stalled(): Promise<void> {
    return this.#stall.promise;
  }

  async #append(...records: LogRecord[]): Promise<void> {
    for (const record of records) this.#log.add(record);
    if (this.#options.mode === "perform") await this.#options.append(records.map(toJson));
  }

  /** A journal that fails stops the run. The provider still gets the answer, so that the last snapshot has the object. */
  #appendOutcome(record: LogRecord): Promise<void> {
    return this.#append(record).catch(() => {});
  }

  async noteUntaggedChange(): Promise<void> {
    if (this.#options.mode === "perform" && !this.#log.hasUntaggedChange) {
      await this.#append({ type: "untagged" });
    }
  }

  #describe(call: Call, fingerprint: Fingerprint): Omit<CallRecord, "number"> {
    const accessKeyId = call.signature?.accessKeyId ?? "";
    const account = this.#context.block.identities.accountOf(accessKeyId);
    return {
      type: "call",
      ...fingerprint,
      at_ms: Date.now(),
      account,
      key: sha256(accessKeyId).slice(0, 16),
    };
  }

  /** Undefined for an answer that is too large to keep. */
  #answerRecord(number: number, { status, headers, body }: ProxiedResponse): AnswerRecord | undefined {
    if (body instanceof Readable) return undefined;
    const { blank } = this.#inputs;
    const kept = Object.entries(headers).filter(([name]) => !NOT_REPLAYED.test(name));
    return {
      type: "answer",
      number,
      at_ms: Date.now(),
      status,
      headers: Object.fromEntries(kept.map(([name, value]) => [name, blank(`${value}`)])),
      body: Buffer.from(blank(body.toString("latin1")), "latin1").toString("base64"),
    };
  }

  get #unsettledMs(): number {
    const ageMs = Date.now() - (this.#inherited?.answer?.at_ms ?? 0);
    return Math.min(Math.max(CONSISTENCY_MS - ageMs, 0), CONSISTENCY_MS);
  }

  #refuse(call: Call, fingerprint: Fingerprint): ProxiedResponse {
    const count = (this.#refusals.get(keyOf(fingerprint)) ?? 0) + 1;
    this.#refusals.set(keyOf(fingerprint), count);
    if (count >= MAX_REFUSALS) this.#stall.resolve();
    const reason = this.#obstacle ?? "holdfast is only learning what an earlier run made.";
    return ownError(call, 400, `This call was not sent: ${reason}`);
  }

  async answer(call: Call): Promise<ProxiedResponse> {
    const origin = this.#context.block.endpoints.realOrigin(call.origin);
    const described = this.#describe(call, fingerprintOf(call, origin, this.#inputs));
    const earlier = this.#inherited?.call;
    const knowsAccounts = earlier?.account !== undefined && described.account !== undefined;
    if (earlier && (knowsAccounts ? earlier.account !== described.account : earlier.key !== described.key)) {
      this.#obstacle = knowsAccounts
        ? `it began in the account ${earlier.account}, and this run is in ${described.account}.`
        : "it began with other credentials, and nothing shows that they are of the same account.";
    }
    if (this.#obstacle !== undefined) return this.#refuse(call, described);
    if (call.isRead) {
      return await (this.#accepted ? this.#laterRead(call, described) : this.#earlyRead(call, described));
    }
    this.#reachedChange = true;
    const changing = this.#change(call, described);
    this.#onTheWire.add(changing);
    return await changing.finally(() => this.#onTheWire.delete(changing));
  }

  async #earlyRead(call: Call, described: Omit<CallRecord, "number">): Promise<ProxiedResponse> {
    const { name, digest } = described;
    const logged = this.#inherited &&
      this.#log.reads.findLast(({ call }) => call.name === name && call.digest === digest);
    if (logged?.answer) return responseOf(logged.answer);
    const response = await this.#context.send(call);
    if (response.status < 500 && !isThrottled(response)) {
      this.#earlyReads.set(keyOf(described), { call: { ...described, read: true }, response });
    }
    return response;
  }

  async #laterRead(call: Call, fingerprint: Fingerprint): Promise<ProxiedResponse> {
    const [{ mode }, key] = [this.#options, keyOf(fingerprint)];
    if (mode === "perform") return await this.#context.send(call);
    // A provider asks again and again for a new object that it does not find, for minutes.
    this.#notFound ||= this.#missed.has(key) && this.#unsettledMs === 0;
    // Some waits, such as the one for a bucket, go on after any error. Only the cloud's answer ends them.
    const isRefused = this.#notFound || (mode === "identify" && !this.#refusals.has(key));
    if (isRefused) return this.#refuse(call, fingerprint);
    const response = await this.#context.send(call);
    if (response.status === 404 || NOT_FOUND.test(errorCodeOf(response) ?? "")) this.#missed.add(key);
    return response;
  }

  /** The logged change that this call repeats. */
  #match({ name, digest }: Fingerprint): LoggedCall | undefined {
    const open = this.#log.changes.filter((logged) => !this.#taken.has(logged) && logged.call.name === name);
    const same = open.filter(({ call }) => call.digest === digest);
    // The planned object is the same, so if the first change differs, then in something random or from the clock.
    const first = this.#accepted ? undefined : open.find((logged) => logged === this.#inherited);
    return same.find(({ answer }) => answer) ?? same[0] ?? first;
  }

  async #change(call: Call, described: Omit<CallRecord, "number">): Promise<ProxiedResponse> {
    const logged = this.#match(described);
    if (logged === undefined) {
      if (this.#options.mode === "perform") return await this.#sendNew(call, described);
      if (this.#inherited && !this.#accepted) {
        this.#obstacle = "the provider now makes other calls, or sends them elsewhere.";
      }
      return this.#refuse(call, described);
    }
    const known = new Set(logged.call.generated?.map(([, value]) => value));
    this.#renamed ||= described.generated?.some(([, value]) => !known.has(value)) ?? false;
    this.#taken.add(logged);
    try {
      if (!logged.answer) return await this.#sendAgain(call, described, logged);
      this.#accepted = true;
      return responseOf(logged.answer);
    } finally {
      if (!logged.answer) this.#taken.delete(logged);
    }
  }

  async #sendNew(call: Call, described: Omit<CallRecord, "number">): Promise<ProxiedResponse> {
    let number = this.#log.nextNumber;
    const reads = [...this.#earlyReads.values()].flatMap(({ call, response }): LogRecord[] => {
      const answer = this.#answerRecord(number, response);
      return answer ? [{ ...call, number: number++ }, answer] : [];
    });
    this.#earlyReads.clear();
    const storing = this.#append(...reads, { ...described, number });
    const logged = this.#log.get(number)!;
    this.#taken.add(logged);
    try {
      if (!await storing.then(() => true, () => false)) {
        return ownError(call, 400, "This call was not sent: the journal cannot be written.");
      }
      if (call.abandoned.aborted) throw new Error("the provider gave up before the change was sent");
      const response = await this.#context.send(call);
      if (isRefusal(response)) await this.#appendOutcome({ type: "refused", number });
      return await this.#keep(logged, response);
    } catch (thrown) {
      if (wasNeverSent(thrown)) await this.#appendOutcome({ type: "refused", number });
      throw thrown;
    } finally {
      if (!logged.answer) this.#taken.delete(logged);
    }
  }

  /** Stores the answer to a change that succeeded, before the provider gets it. */
  async #keep({ call: { number } }: LoggedCall, response: ProxiedResponse): Promise<ProxiedResponse> {
    if (response.status >= 300) return response;
    const record = this.#answerRecord(number, response);
    if (record) await this.#appendOutcome(record);
    this.#accepted = true;
    return response;
  }

  /** Whether holdfast can sign as the provider. If it cannot, the recorded token is of no use. */
  async #canSign({ signature }: Call): Promise<boolean> {
    try {
      await this.#context.block.principal.provedFor(signature?.accessKeyId ?? "");
      return true;
    } catch (thrown) {
      const isStuck = this.#options.mode !== "perform" && !this.#accepted;
      if (isStuck) {
        this.#obstacle = `its call cannot be sent again with its token, since ${messageOf(thrown)}`;
      }
      return false;
    }
  }

  /** For a change that was sent before, by an earlier run or by the provider's own retry, and got no answer. */
  async #sendAgain(call: Call, fingerprint: Fingerprint, logged: LoggedCall): Promise<ProxiedResponse> {
    const { token } = fingerprint;
    const { send, compose } = this.#context;
    const { token: recorded, number } = logged.call;
    const isLookedUp = recorded !== undefined && needsLookup(call, recorded);
    const differs = token !== undefined && recorded !== undefined && token[1] !== recorded[1];
    const canSign = (isLookedUp || differs) && await this.#canSign(call);
    const found = isLookedUp && canSign ? await findByReference(call, recorded[1], compose) : undefined;
    if (found) return await this.#keep(logged, found);
    if (this.#options.mode !== "perform") return this.#refuse(call, fingerprint);

    const response =
      await (differs && canSign ? compose(withToken(call, token[1], recorded[1])) : send(call));
    const code = errorCodeOf(response) ?? "";
    const isDone = code !== "" &&
      ALREADY_DONE.some(({ action, refusal }) =>
        action.test(call.action ?? "") && refusal.test(`${code} ${bodyText(response)}`)
      );
    if (this.#accepted && isDone) {
      return await this.#keep(logged, withBody({ ...response, status: 200 }, Buffer.of()));
    }
    if (CONFLICT.test(code)) await this.#appendOutcome({ type: "conflict", number });
    return await this.#keep(logged, response);
  }

  #effect(): Pick<RecordingSummary, "effect" | "reason"> {
    const unknown = (reason: string): Pick<RecordingSummary, "effect" | "reason"> => ({
      effect: "unknown",
      reason,
    });
    const { changes, hasUntaggedChange } = this.#log;
    if (this.#obstacle !== undefined) return unknown(this.#obstacle);
    if (changes.some(({ answer }) => answer)) return { effect: "accepted" };
    if (hasUntaggedChange) return unknown("the provider made a call that holdfast could not attribute.");
    const [first] = changes;
    if (first === undefined) return { effect: "none" };
    const action = first.call.name.split(" ").slice(3).join(" ");
    // The plan did not know a generated name, so only this tells the user what to look for.
    const names = [...new Set(first.call.generated?.map(([, value]) => value))].join(", ");
    const lost = `its call ${action}${names && ` for ${names}`} got no answer`;
    if (changes.some(({ call }) => !call.token)) return unknown(`${lost}, and has no idempotency token.`);
    if (first.outcome === "conflict") return unknown(`${lost}, and AWS refused to repeat it.`);
    return isHonoured(first.call) ? { effect: "repeatable" } : unknown(`${lost}, and its token has expired.`);
  }

  async finish(): Promise<RecordingSummary> {
    await Promise.allSettled(this.#onTheWire);
    return {
      ...this.#effect(),
      reachedChange: this.#reachedChange,
      unsettledMs: this.#unsettledMs,
      notFound: this.#notFound,
      renamed: this.#renamed,
    };
  }
}
