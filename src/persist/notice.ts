import type { LockInfo } from "../backends/mod.ts";
import type { Diagnostic } from "../diagnostics/mod.ts";

/** What a session reports to the user while it works. */
export type StoreNotice =
  | { readonly kind: "waiting-for-lock"; readonly holder: LockInfo | undefined; readonly timeoutMs: number }
  | { readonly kind: "saved"; readonly serial: number }
  | { readonly kind: "warning"; readonly diagnostic: Diagnostic };
