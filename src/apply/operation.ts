import { type Diagnostic, DiagnosticError, diagnosticsOf, StepCancelled } from "../diagnostics/mod.ts";
import type { ApplyRequest, RemoteObject } from "../providers/mod.ts";
import { mayHaveTakenEffect } from "../retry/mod.ts";
import { blankedFailure, errorsIn, type Handle, type Step, throwIfAborted } from "../runtime/mod.ts";
import type { Operation, StateChange } from "../state/mod.ts";
import type { Slot } from "./change_slots.ts";
import type { Run } from "./run.ts";

/** What a provider said to a change. */
export interface Answer {
  readonly object: RemoteObject;
  readonly legacy: boolean;
  readonly errors: readonly Diagnostic[];
}

/** What an answer means for the state and for the user. */
export interface Verdict {
  readonly changes: readonly StateChange[];
  readonly object?: RemoteObject;
  readonly errors: readonly Diagnostic[];
}

/** How a step ended. It counts only once `stored` resolves. */
export interface Ending {
  readonly stored: Promise<void>;
  readonly errors: readonly Diagnostic[];
  /** The step as it is reported at its end, where that differs. */
  readonly step?: Step;
  /** The object that a create or an update left. */
  readonly object?: RemoteObject;
  /** The id of the operation, if nobody knows whether it took effect. It then has no result in the journal. */
  readonly inDoubt?: string;
  /** What the call threw, if the provider gave no answer. */
  readonly failure?: unknown;
}

/** Reports the start of a step, the first time that it is called. */
export type Begin = (step: Step) => void;

/** Whether the provider's answer leaves open what happened to the object. */
function isInconclusive(run: Run, action: Operation["action"], answer: Answer): boolean {
  // A new object that the provider returns is stored, so it is accounted for whatever else went wrong.
  if (action === "create" && answer.object.value.kind === "object") return false;
  if (answer.errors.length === 0) return action !== "delete" && answer.object.value.kind !== "object";
  const { abort, retry } = run.walk.engine;
  return answer.errors.some(({ summary, detail = "" }) =>
    mayHaveTakenEffect(`${summary}: ${detail}`, abort.graceful.aborted, retry.dialect)
  );
}

/**
 * Makes a provider call that changes something: first the intent is stored, then the call is made, then its
 * result is sent to the journal. A call whose outcome is unknown gets no result, so it stays in doubt.
 */
export async function operate(
  run: Run,
  handle: Handle,
  call: {
    readonly action: Operation["action"];
    readonly request: ApplyRequest;
    readonly onStart: () => void;
    /** The end of a delete at the same address, whose result must not overwrite this one. */
    readonly after?: Promise<unknown>;
  },
  judge: (answer: Answer) => Verdict,
): Promise<Ending> {
  const { walk } = run;
  const { action, request } = call;
  const id = crypto.randomUUID();
  // Before the intent, so that a provider that is known to be dead puts nothing in doubt.
  const provider = await handle.connection.provider();
  throwIfAborted(walk);
  await run.store({
    kind: "intent",
    operation: { id, address: handle.address, deposed: handle.deposed, action },
  });
  if (walk.engine.abort.graceful.aborted) {
    await run.store({ kind: "result", id, failed: true, changes: [] });
    throwIfAborted(walk);
  }
  call.onStart();
  const [reply] = await Promise.allSettled([provider.apply(request)]);
  const sent = [request.config, request.prior];
  if (reply.status === "rejected") {
    const errors = diagnosticsOf(blankedFailure(handle, reply.reason, ...sent)).map((each) => ({
      ...each,
      address: handle.name,
    }));
    return { stored: Promise.resolve(), errors, inDoubt: id, failure: reply.reason };
  }
  const answer = { ...reply.value, errors: errorsIn(walk, handle, reply.value, ...sent) };
  const { changes, errors, object } = judge(answer);
  if (call.after && changes.length > 0) await call.after;
  if (isInconclusive(run, action, answer)) {
    const stored = changes.length > 0 ? run.store({ kind: "changes", changes }) : Promise.resolve();
    return { stored, errors, object, inDoubt: id };
  }
  return { stored: run.store({ kind: "result", id, failed: errors.length > 0, changes }), errors, object };
}

/** `ending`, which also ends the doubt about the earlier operations with these ids. */
export function settling(run: Run, ending: Ending, ids: readonly string[]): Ending {
  if (ids.length === 0) return ending;
  const settled = run.store({ kind: "settled", ids, changes: [] });
  return { ...ending, stored: Promise.all([ending.stored, settled]).then(() => undefined) };
}

/**
 * Runs `work` in `slot`, and reports it as finished only when its result is durable. The slot is
 * free before that, so the next intent shares a journal write with this result.
 */
export async function runStep(run: Run, slot: Slot, work: (begin: Begin) => Promise<Ending>): Promise<void> {
  const { onProgress } = run.walk.engine;
  let started: { step: Step; atMs: number } | undefined;
  const begin: Begin = (step) => {
    if (started === undefined) onProgress({ kind: "started", step });
    started ??= { step, atMs: performance.now() };
  };
  const end = (kind: "finished" | "failed", step?: Step): void => {
    if (started) {
      onProgress({ kind, step: step ?? started.step, elapsedMs: performance.now() - started.atMs });
    }
  };
  const errors: Diagnostic[] = [];
  try {
    const ending = await slot(() => work(begin));
    errors.push(...ending.errors);
    await ending.stored;
    if (errors.length === 0) return end("finished", ending.step);
  } catch (thrown) {
    errors.push(...diagnosticsOf(thrown));
  }
  end("failed");
  throw errors.length > 0 ? new DiagnosticError(errors) : new StepCancelled();
}
