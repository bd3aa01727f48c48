/**
 * Learns from a store's answers how much of S3's API it has. A request that the store does not understand is
 * sent again in a plainer form, and the first form that it accepts is kept for the rest of the run.
 *
 * | the store                       | answers            | the plainer form                                |
 * |---------------------------------|--------------------|-------------------------------------------------|
 * | lacks the newer checksums       | 400, 501, or a 403 | no checksum; the signature still covers the body |
 * | does not take a quoted ETag     | 412 or 400         | the ETag without quotes                         |
 * | has no conditional writes       | 501, 400 or 412    | no condition, after a HEAD has shown it to hold |
 *
 * A store that ignores a condition gives no such sign. `S3Store` finds that out by a probe.
 */
import { coreLog } from "../../diagnostics/mod.ts";
import { conditionOf, type WriteCondition } from "../object_store.ts";
import { AwsRefusal, failsCondition, isUnsupported } from "./errors.ts";

export interface ConditionHeaders {
  readonly IfMatch?: string;
  readonly IfNoneMatch?: string;
}

/** A request that changes an object on a condition. */
export interface ConditionalRequest<T> {
  /** The ETag that the object must have, or null if it must not exist. */
  readonly over: string | null;
  send(headers: ConditionHeaders): Promise<T>;
  /** Reads whether the condition holds now. Undefined if the store does not tell. */
  holds(): Promise<boolean | undefined>;
}

type Form = "standard" | "unquoted" | "omitted";

/**
 * The forms in the order in which they are tried. A 412 for a key that then is missing may only mean that a lock
 * was released in between, so it has to happen three times before it counts as the store's fault.
 */
const FORMS: Readonly<Record<WriteCondition, readonly Form[]>> = {
  create: ["standard", "standard", "standard", "omitted"],
  replace: ["standard", "unquoted", "omitted"],
};

/** An ETag as AWS writes it. Some stores leave the quotes out, and a gateway that compresses adds `W/`. */
export function standardETag(etag: string = ""): string {
  return `"${etag.replace(/^(W\/)?"|"$/g, "")}"`;
}

function headersOf(form: Form, over: string | null): ConditionHeaders {
  if (form === "omitted") return {};
  if (over === null) return { IfNoneMatch: "*" };
  return { IfMatch: form === "unquoted" ? over.slice(1, -1) : over };
}

/** Tries `forms` until the store accepts one. Returns undefined if the condition does not hold. */
async function firstAccepted<T>(
  forms: readonly Form[],
  { over, send, holds }: ConditionalRequest<T>,
): Promise<{ form: Form; result: T } | undefined> {
  let unsupported: Form | undefined;
  for (const [index, form] of forms.entries()) {
    if (form === unsupported) continue;
    const isLast = index === forms.length - 1;
    try {
      return { form, result: await send(headersOf(form, over)) };
    } catch (thrown) {
      if (failsCondition(thrown)) {
        if (isLast || await holds() !== true) return undefined;
        continue;
      }
      if (isLast || !isUnsupported(thrown)) throw thrown;
      if (await holds() === false) return undefined;
      unsupported = form;
    }
  }
}

export class Dialect {
  /** Whether to try DeleteObjects. */
  batchDelete: boolean = true;
  /** Whether `If-Match` is known to stop a DELETE too, and a PUT on a missing key. MinIO lets both through. */
  readonly trustsIfMatch: boolean;
  #checksums: boolean;
  /** The form of each condition that the store has accepted on a PUT. */
  readonly #accepted: Partial<Record<WriteCondition, Form>> = {};
  readonly #enforced: Partial<Record<WriteCondition, boolean>> = {};

  /** What AWS itself does is documented, so there is nothing to find out about its conditions. */
  constructor({ checksums, isAws }: { readonly checksums: boolean; readonly isAws: boolean }) {
    this.#checksums = checksums;
    this.trustsIfMatch = isAws;
    if (!isAws) return;
    this.#accepted = { create: "standard", replace: "standard" };
    this.#enforced = { create: true, replace: true };
  }

  get checksums(): boolean {
    return this.#checksums;
  }

  /** See `ObjectStore.enforces`. */
  enforces(condition: WriteCondition): boolean | undefined {
    return this.#enforced[condition];
  }

  async withChecksums<T>(send: (checksums: boolean) => Promise<T>): Promise<T> {
    if (!this.#checksums) return await send(false);
    try {
      return await send(true);
    } catch (thrown) {
      // Google Cloud Storage leaves headers that it does not know out of the signature.
      const isMissigned = thrown instanceof AwsRefusal && thrown.code === "SignatureDoesNotMatch";
      if (!isMissigned && !isUnsupported(thrown)) throw thrown;
      const result = await send(false);
      coreLog().info?.("the store takes no checksums, so requests go without");
      this.#checksums = false;
      return result;
    }
  }

  /** Returns undefined if the condition does not hold. */
  async put<T>(request: ConditionalRequest<T>): Promise<T | undefined> {
    const condition = conditionOf(request.over);
    const known = this.#accepted[condition];
    const accepted = await firstAccepted(known ? [known] : FORMS[condition], request);
    if (accepted && !known) {
      coreLog().info?.(`the store takes the condition to ${condition} an object as: ${accepted.form}`);
      this.#accepted[condition] = accepted.form;
      if (accepted.form === "omitted") this.#enforced[condition] = false;
    }
    return accepted?.result;
  }

  /** A store may have conditions on PUT and none on DELETE, so this one keeps all plainer forms open. */
  async delete(request: ConditionalRequest<unknown>): Promise<void> {
    await firstAccepted(
      FORMS.replace.slice(FORMS.replace.indexOf(this.#accepted.replace ?? "standard")),
      request,
    );
  }

  /** Sends a PUT whose condition is known to be false, and notes whether the store stops it. */
  async test(over: string | null, send: (headers: ConditionHeaders) => Promise<unknown>): Promise<void> {
    const condition = conditionOf(over);
    if (this.#enforced[condition] !== undefined) return;
    try {
      await send(headersOf(this.#accepted[condition] ?? "standard", over));
      this.#enforced[condition] = false;
    } catch (thrown) {
      if (!failsCondition(thrown) && !isUnsupported(thrown)) throw thrown;
      if (isUnsupported(thrown)) this.#enforced[condition] = false;
      // A store that has refused one true condition may be answering 412 to all of them.
      else if (this.#accepted[condition] || !Object.values(this.#accepted).includes("omitted")) {
        this.#enforced[condition] = true;
      }
    }
  }
}
