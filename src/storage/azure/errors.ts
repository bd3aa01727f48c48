import { AzureError, isTransientStatus } from "../../azure/mod.ts";
import { messageOf } from "../../diagnostics/mod.ts";
import { isPermanentFault } from "../../platform/network/faults.ts";
import { RefusedRequest, TransientError } from "../errors.ts";

/** What the library's errors may carry. */
interface SdkError extends Error {
  readonly statusCode?: number;
  readonly response?: { readonly headers: { get(name: string): string | undefined } };
}

/**
 * The caller is known, but may not do this. A wrong key, an expired SAS, the account's firewall and an account
 * that is read-only also give 403, with other codes.
 */
const DENIED = /^Authorization(Permission|ResourceType)Mismatch$/;

/** These come with 409, but pass by themselves. Microsoft's list misspells the first, so both forms count. */
const BUSY = /^(Snaps?hotOperationRateExceeded|SystemInUse|AccountBeingCreated)$/;

const ADVICE: Readonly<Record<string, string>> = {
  ContainerNotFound: 'Create the container first, or correct "container_name".',
  AuthenticationFailed: "Check the access key, or that the SAS is for this container and has not expired.",
  AuthorizationFailure: "Check the credentials, and that the account's network rules admit this machine.",
  AuthorizationPermissionMismatch:
    'It needs the role "Storage Blob Data Contributor", or a SAS with sp=rwdl.',
  KeyBasedAuthenticationNotPermitted: 'Set "use_azuread_auth".',
  BlobUsesCustomerSpecifiedEncryption: 'Set "customer_provided_key" to the key that it was written with.',
  BlobArchived: "Move the blob to an online tier, and exempt it from the lifecycle rule that archived it.",
  SnapshotsPresent: "Delete the blob's snapshots first, if you no longer need them.",
};

/** A refusal by Blob Storage, with its error code. */
export class BlobRefusal extends RefusedRequest {
  readonly code: string;

  constructor(problem: string, code: string, denied: boolean) {
    super([`${problem}.`, ADVICE[code]].filter(Boolean).join(" "), denied);
    this.code = code;
  }
}

/** `hasBlobSas` says that the SAS is for one blob, so that its signature is wrong for every other. */
export function classify(doing: string, thrown: SdkError, hasBlobSas: boolean): Error {
  const status = thrown.statusCode;
  // An answer to HEAD has no body, so the header is the one place that always has the code.
  const code = thrown.response?.headers.get("x-ms-error-code") ?? "";
  const message = messageOf(thrown).split(/\r?\n/)[0]!.replace(/\.$/, "");
  const problem = [doing, status && `${status} ${code}`.trim(), message].filter(Boolean).join(": ");
  const transient = status === undefined
    // A log-in that has worked once may work again, whatever its message says about certificates.
    ? thrown instanceof AzureError || !isPermanentFault(thrown)
    // An error with a status below 300 means that the body could not be parsed.
    : status < 300 || isTransientStatus(status) || BUSY.test(code);
  const retryAfter = thrown.response?.headers.get("retry-after");
  if (transient) return new TransientError(problem, { cause: thrown, retryAfter });
  return new BlobRefusal(problem, code, DENIED.test(code) || (hasBlobSas && status === 403));
}

/** Whether a failed request may have been carried out all the same. */
export function mayHaveHappened(thrown: unknown): boolean {
  return thrown instanceof TransientError && (thrown.cause as SdkError).statusCode !== 429;
}
