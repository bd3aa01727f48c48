/** Every difference on generated schemas that is not a fault of holdfast's, with its reason. */
import type { Facts } from "../differential/facts.ts";
import type { Observation, Step } from "./observe.ts";

const typeIn = (subject: string) => /shape_t\d+/.exec(subject)?.[0];

/**
 * holdfast finds the prior version of more elements of a set than the peers do, and keeps what the provider has
 * computed for them. All else about such a type may then differ, as long as holdfast destroys no more.
 */
function pairsSetsDifferently(type: string, step: Step, ours: Facts, theirs: Facts): boolean {
  const lines = (facts: Facts, field: string) =>
    String([...new Set(facts.get(`request ${type}.r plan`)?.match(new RegExp(`^${field} .*`, "gm")))].sort());
  const destroys = (facts: Facts, subject: string) => facts.get(subject)?.includes("delete");
  return JSON.stringify(step.schemas[type]).includes('"nesting":"set"') &&
    lines(ours, "proposed") !== lines(theirs, "proposed") &&
    lines(ours, "config") === lines(theirs, "config") &&
    ours.keys().filter((subject) => typeIn(subject) === type && /^plan \S+ actions$/.test(subject))
      .every((subject) => !destroys(ours, subject) || destroys(theirs, subject));
}

const blockOf = (type: string, { configuration }: Step) =>
  configuration.split(`resource "${type}"`)[1]?.split('resource "terraform_data"')[0] ?? "";

/** The peers fail if a block's unknown `for_each` turns out to be empty. holdfast goes on without the block. */
function failsOnEmptyForEach(type: string, step: Step, errors: string): boolean {
  return errors.includes(`When expanding the plan for ${type}.r `) &&
    blockOf(type, step).includes("for_each = [[]][local.later]");
}

/** The differences in text that `docs/reading-plans.md` lists. */
function isKnownText(subject: string, ours = "", theirs = ""): boolean {
  // holdfast hides more around a secret, and says more often that it forces a replacement.
  if (`${ours}${theirs}`.includes("sensitive")) return true;
  // Terraform takes an empty string for null, or drops it, where it becomes unknown.
  if (/""|null -> \(/.test(ours) && ours.includes("-> (known after apply)")) return true;
  // Of an object that has come or gone, holdfast marks only the attributes that matter.
  const unmarked = (text: string) =>
    text.replace(/^( *)[-+]( .*[{[])$/gm, "$1~$2").replace(/([}\]]) -> null/g, "$1");
  return subject.startsWith("drift") && unmarked(ours) === unmarked(theirs);
}

/** The peers cannot convert some collections whose objects are partly unknown, and then plan nothing. */
export const isPeersLimit = (errors: string) =>
  /Incorrect attribute value type|incorrect set element type/.test(errors);

export function isAllowed(
  subject: string,
  step: Step,
  { facts: ours }: Observation,
  { facts: theirs, errors }: Observation,
): boolean {
  const type = typeIn(subject);
  if (type === undefined) return false;
  if (pairsSetsDifferently(type, step, ours, theirs) || failsOnEmptyForEach(type, step, errors)) {
    return true;
  }
  if (subject.includes("-text ")) return isKnownText(subject, ours.get(subject), theirs.get(subject));
  // The peers do not list the drift of a deposed object.
  if (/^drift \S+ \(/.test(subject)) return true;
  // Under `ignore_changes` the peers lose a new mark, or repeat an old one on the ignored part.
  if (subject.endsWith("sensitive")) return /ignore_changes = \[\w/.test(blockOf(type, step));
  // The peers know no identity of a tainted object.
  return subject.endsWith(" before_identity") && theirs.get(subject) === undefined;
}
