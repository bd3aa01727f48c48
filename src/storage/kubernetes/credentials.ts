import { fail } from "../../diagnostics/mod.ts";

/** What one log-in to a cluster gives. */
export interface ClusterCredentials {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
  /** When they have to be got again. */
  readonly expiresMs: number;
}

export function refuseLogIn(problem: string): never {
  return fail("Cannot log in to the Kubernetes cluster", problem);
}
