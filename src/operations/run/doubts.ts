/** What a run tells its user about the creates that stay in doubt. */
import { formatInstance } from "../../addresses/mod.ts";
import { type Diagnostic, fail, warning } from "../../diagnostics/mod.ts";
import type { OpenCreate } from "../../plan/mod.ts";
import type { Operation } from "../../state/mod.ts";
import { doubtFacts, importBlocks, listed, objectName } from "../../wording/mod.ts";

/** What an apply does about a create that stays in doubt: make the object again, refuse, or take one of that name. */
export type InDoubtChoice = "create" | "stop" | "adopt";

function describe(creates: readonly (Operation & Partial<OpenCreate>)[]): string {
  const rows = creates.map((create) => {
    const notes = [doubtFacts(create).join(", "), create.reason && `It cannot be finished: ${create.reason}`];
    return [objectName(create), ...notes.filter(Boolean)].join("\n    ");
  });
  const blocks = importBlocks(creates.filter(({ found }) => found)).join("").trimEnd().replace(/^/gm, "  ");
  const found = blocks.trim() &&
    `\n\nObjects of these names exist. If they are the ones, add this to the configuration:\n\n${blocks}`;
  return `${listed(rows)}${found}`;
}

const ADVICE: Readonly<Record<OpenCreate["fate"], (creates: readonly OpenCreate[]) => string>> = {
  repeated: () =>
    "Applying this plan creates them again, and any that do exist stay outside the state. -in-doubt=stop refuses " +
    "that, and -in-doubt=adopt takes the objects that were found.",
  filled: () =>
    "The state has an object at each address, which may be another one. If there are two, no state knows of the " +
    "second: look for it, and import or delete it. An apply says this only once.",
  left: ([first]) =>
    "This plan does not create them again. Look for each object, and import or delete it. Then end the doubt, as " +
    `in "holdfast state rm ${formatInstance(first!.address)}".`,
};

/** Returns the warnings to show before a plan is approved. With the choice `stop`, it throws instead. */
export function planWarnings(creates: readonly OpenCreate[], choice: InDoubtChoice = "create"): Diagnostic[] {
  const began = "An earlier run began to create these and never learnt the result:";
  const blocking = creates.filter(({ fate }) => choice === "stop" && fate !== "filled");
  if (blocking.length > 0) {
    fail(
      "Some creates are in doubt",
      `${began}${
        describe(blocking)
      }\n\nNothing was changed, because of -in-doubt=stop. Import each object that ` +
        'exists, and end the doubt about the others with "holdfast state rm ADDRESS".',
    );
  }
  return [...Map.groupBy(creates, ({ fate }) => fate)].map(([fate, own]) =>
    warning(
      fate === "repeated" ? "Some objects may already exist" : "An object may exist that is not tracked",
      `${began}${describe(own)}\n\n${ADVICE[fate](own)}`,
    )
  );
}

/** Returns the warnings to print at the end of an apply that succeeded. */
export function leftBehindWarnings(creates: readonly OpenCreate[]): Diagnostic[] {
  const open = creates.filter(({ fate }) => fate !== "filled");
  if (open.length === 0) return [];
  const rows = open.map((create) => ({ ...create, reason: undefined, found: undefined }));
  const detail =
    `An earlier run may have made these, and no state tracks them. Look for each, and delete it:${
      describe(rows)
    }`;
  return [warning("Objects may have been left behind", detail)];
}

/** Returns the warnings to print at the end of an apply that failed or was interrupted. */
export function cutOffWarnings(inDoubt: readonly Operation[]): Diagnostic[] {
  const creates = inDoubt.filter(({ action }) => action === "create");
  if (creates.length === 0) return [];
  const finishes = creates.some(({ request }) => request)
    ? "The next apply finishes those whose calls were answered. "
    : "";
  const detail = `These were begun and not finished, so they may exist:${
    describe(creates)
  }\n\n${finishes}"holdfast recover" says more.`;
  return [warning("Some creates are in doubt", detail)];
}
