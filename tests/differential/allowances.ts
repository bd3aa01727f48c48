/** Every difference from OpenTofu that is not a fault of holdfast's, with its reason. */
import { blockOf, type Facts, objectsOf } from "./facts.ts";
import { PAST_YEAR } from "./scenario.ts";

/** The errors of evaluating a configuration against a state that does not match it yet. */
export function isEvaluationError(output: string): boolean {
  return /^Error: (Invalid (index|count|for_each)|Unsupported attribute|.*condition failed)/m.test(output);
}

/** Whether OpenTofu refuses a plan that holdfast is right to make. */
export function isOwnLimit(output: string, flags: readonly string[]): boolean {
  const createsNothing = flags.includes("-destroy") || flags.includes("-refresh-only");
  // Its graph joins all instances of a module, which can close a cycle through a destroy.
  return /^Error: Cycle: .*\(destroy/m.test(output) || (createsNothing && isEvaluationError(output));
}

/**
 * The peers evaluate the whole configuration before a destroy, and holdfast does not. What is left to compare
 * of outputs is what becomes of the stored ones, and of checks their status.
 */
export function withoutEvaluation(facts: Facts, before = ""): Facts {
  const { outputs = {} } = JSON.parse(before || "{}");
  return new Map([...facts].flatMap(([subject, value]): [string, string][] => {
    if (subject.startsWith("check ")) return [[subject, JSON.parse(value).status]];
    const [, name, field] = /^(?:plan|state) output\.(\S+)(?: (.*))?/.exec(subject) ?? [];
    if (name === undefined) return [[subject, value]];
    if (!(name in outputs)) return [];
    return field === undefined ? [[subject, "kept"]] : field === "actions" ? [[subject, value]] : [];
  }));
}

/** That evaluation also brings the bookkeeping of the objects that survive up to date. holdfast leaves it as it was. */
export function isLeftAsStored(subject: string, after?: string, before?: string): boolean {
  const [, name, field] = /^state (.*) (create_before_destroy|dependencies)$/.exec(subject) ?? [];
  const object = objectsOf(after).find(({ address, deposed, attributes }) =>
    name === address + (deposed ? ` (deposed ${attributes.id})` : "")
  );
  // By its id, since the destroy may have moved it.
  return object !== undefined &&
    objectsOf(before).some((old) =>
      old.attributes.id === object.attributes.id &&
      JSON.stringify(old[field!]) === JSON.stringify(object[field!])
    );
}

/**
 * The peers drop data sources from the state as a destroy goes. holdfast drops them once it has succeeded. Their
 * evaluation also drops those outside the targets that it cannot read yet, or that are no longer configured.
 */
export function isDataKept(subject: string, flags: readonly string[], ours: Facts, theirs: Facts): boolean {
  const isPartial = ours.get("exit apply") === "1" || flags.some((flag) => /^-(target|exclude)/.test(flag));
  return /^state (\S+\.)?data\./.test(subject) && isPartial && !theirs.has(subject);
}

/**
 * Where a refresh cannot know an output, the peers store null for what is unknown. holdfast does that only if an
 * object is gone, and may give the null another type.
 */
export function isNullOutput(subject: string, flags: readonly string[], ours: Facts, theirs: Facts): boolean {
  const [, output] = /^state (output\.\S+)$/.exec(subject) ?? [];
  if (!flags.includes("-refresh-only") || !ours.get(`plan ${output} after_unknown`)?.includes("true")) {
    return false;
  }
  const [own, peer] = [ours, theirs].map((facts) =>
    JSON.stringify(JSON.parse(facts.get(subject) ?? "{}").value)
  );
  const isAnyGone = ours.entries().some(([each, value]) =>
    each.startsWith("drift ") && value === '["delete"]'
  );
  return own === undefined || own === peer || !isAnyGone;
}

/** Under -exclude, OpenTofu's apply also updates outputs that its plan left out. holdfast stores what was planned. */
export function isUnplannedOutput(subject: string, flags: readonly string[], theirs: Facts): boolean {
  const [, output] = /^state (output\.\S+)$/.exec(subject) ?? [];
  return output !== undefined && flags.some((flag) => flag.startsWith("-exclude")) &&
    !theirs.has(`plan ${output} actions`);
}

/**
 * An instance with the wrong kind of key fails its destroy provisioner, which finds no `count` or `each`. In holdfast
 * it then also holds up what its block refers to now, so more objects stay and fewer provisioners run.
 */
export function isHeldUpBySurplus(subject: string, output: string, ours: Facts, theirs: Facts): boolean {
  if (!/^Error: Invalid reference to (count|each)\./m.test(output) || theirs.get("exit apply") !== "1") {
    return false;
  }
  const runs = (facts: Facts) => new Set(facts.get("provisioners")!.split("; "));
  if (subject === "provisioners") return runs(ours).isSubsetOf(runs(theirs));
  return subject.startsWith("state ") && !theirs.has(subject);
}

/**
 * Under -target, Terraform's apply also stores a create_before_destroy that comes from outside the targets, though
 * its plan did not use it. That shows where OpenTofu has applied nothing, since the targets have no change.
 * Both may also store it on an object that they have just replaced in the other order.
 */
export function isFlagFromOutside(
  subject: string,
  flags: readonly string[],
  ours: Facts,
  theirs: Facts,
): boolean {
  const isReplaced = ours.get(`plan ${subject.split(" ")[1]} actions`) === '["delete","create"]';
  return flags.some((flag) => flag.startsWith("-target")) && subject.endsWith(" create_before_destroy") &&
    ours.get(subject) === "null" && (!theirs.has(subject) || isReplaced);
}

/**
 * What the peers' applies leave out and their next refresh fills in: an inherited create_before_destroy, and the
 * results of conditions that only the plan evaluated. holdfast stores both at once, so the refreshed state decides.
 */
export function awaitsRefresh(subject: string, theirs: string | undefined): boolean {
  if (subject.endsWith(" create_before_destroy")) return theirs === "null";
  return subject.startsWith("check ") && /"status":"unknown"/.test(theirs ?? "");
}

/** Where a failed apply leaves a state that no refresh accepts, the flag is allowed on the objects that it wrote. */
export function isFlaggedEarly(subject: string, ours: Facts): boolean {
  const [, address] = /^state (\S+) create_before_destroy$/.exec(subject) ?? [];
  return ours.get("exit apply") === "1" && ours.get(subject) === "true" &&
    /create|update/.test(ours.get(`plan ${address} actions`) ?? "");
}

/** The flag means nothing on a deposed object, which always goes last. The peers leave it off an imported one. */
export function isFlagOfDeposed(subject: string, ours: Facts, theirs: Facts): boolean {
  return /^state .*\(deposed .* create_before_destroy$/.test(subject) && ours.get(subject) === "true" &&
    theirs.get(subject) === "null";
}

function marksAll(ours: unknown, theirs: unknown): boolean {
  if (ours === true || !theirs) return true;
  return theirs !== true &&
    Object.entries(theirs).every(([key, inner]) => marksAll(Object(ours)[key], inner));
}

/** Whether the marks `theirs` are `ours`, and on some arguments those of `extra`. All three are JSON. */
function addsOnly(theirs?: string, ours?: string, extra?: string): boolean {
  if (theirs === undefined || ours === undefined || extra === undefined) return false;
  const [all, own, added] = [theirs, ours, extra].map((text) => JSON.parse(text));
  return marksAll(all, own) &&
    Object.keys(all).every((name) => marksAll(own[name], all[name]) || marksAll(added[name], all[name]));
}

/**
 * A replacement takes even its ignored arguments from the configuration, but the peers plan it with their old
 * sensitivity, and so show secrets. In a plan where that happens, holdfast may mark more than they do.
 */
export function withoutLostMarks(
  subjects: string[],
  ours: Facts,
  theirs: Facts,
  configuration: string,
): string[] {
  const stricter = subjects.filter((subject) =>
    subject.endsWith(" after_sensitive") && ours.has(subject) && theirs.has(subject) &&
    marksAll(JSON.parse(ours.get(subject)!), JSON.parse(theirs.get(subject)!))
  );
  const textOf = (address: string) =>
    configuration.split(`" "${blockOf(address).split(".").at(-1)}" {`)[1]?.split("\n}")[0] ?? "";
  const isReplacedIgnoring = (subject: string) => {
    const address = subject.split(" ")[1]!;
    return textOf(address).includes("ignore_changes") && ours.get(`plan ${address} actions`)?.includes(",");
  };
  const happens = stricter.some(isReplacedIgnoring);
  // For the same reason they hide a new value that is no secret, if the old one was.
  const isStale = (subject: string) =>
    subject.endsWith(" after_sensitive") && isReplacedIgnoring(subject) &&
    addsOnly(
      theirs.get(subject),
      ours.get(subject),
      ours.get(subject.replace(/after(?=_sensitive$)/, "before")),
    );
  // A resource that refers to such a value inherits its stale mark.
  const stale = subjects.filter(isStale).map((subject) => blockOf(subject.split(" ")[1]!).split(".").at(-1));
  const inheritsStale = (subject: string) =>
    subject.endsWith(" after_sensitive") && ours.has(subject) && theirs.has(subject) &&
    marksAll(JSON.parse(theirs.get(subject)!), JSON.parse(ours.get(subject)!)) &&
    stale.some((name) => new RegExp(`\\.${name}\\b`).test(textOf(subject.split(" ")[1]!)));
  return subjects.filter((subject) =>
    !(happens && stricter.includes(subject)) && !isStale(subject) && !inheritsStale(subject)
  );
}

/** Two habits that OpenTofu has and Terraform has not, for where Terraform refuses the plan or lacks -exclude. */
export function isOpenTofuAlone(
  subject: string,
  flags: readonly string[],
  ours: Facts,
  theirs: Facts,
): boolean {
  // Its refresh can exit with 2 while it prints "No changes". The plans themselves are still compared.
  if (subject === "exit plan") {
    return flags.includes("-refresh-only") && ours.get(subject) === "0" && theirs.get(subject) === "2";
  }
  // It marks the old value of an argument that becomes sensitive.
  const [, change] = /^(plan .*) before_sensitive$/.exec(subject) ?? [];
  return change !== undefined &&
    addsOnly(theirs.get(subject), ours.get(subject), ours.get(`${change} after_sensitive`));
}

/** Of two destroys in different providers that each depend on the other, the peers put either first, by chance. */
export function isOrderedByChance(first: string, then: string, dependencies: ReadonlySet<string>): boolean {
  const [a, b] = [blockOf(first), blockOf(then)];
  return [first, then].every((node) => node.endsWith("(destroy)")) &&
    a.split(".").at(-2) !== b.split(".").at(-2) &&
    dependencies.has(`${a} ${b}`) && dependencies.has(`${b} ${a}`);
}

/**
 * When a module call gains or loses `count`, holdfast always moves its objects to or from `[0]`. Terraform replaces
 * them, and in some modules OpenTofu does too. Such plans are not compared, as long as holdfast destroys less.
 */
export function isMovedInsteadOfReplaced(ours: Facts, theirs: Facts): boolean {
  const unkeyed = (subject: string) => subject.replace(/(module\.\w+)\[0\]/g, "$1");
  const where = (facts: Facts, field: string, test: (value: string) => boolean) =>
    new Set(
      [...facts].filter(([subject, value]) =>
        subject.startsWith("plan ") && subject.endsWith(field) && test(value)
      )
        .map(([subject]) => unkeyed(subject.slice(0, -field.length))),
    );
  const destroyed = (facts: Facts) => where(facts, " actions", (value) => value.includes("delete"));
  const moved = where(ours, " previous_address", (value) => value !== "null");
  const givenUp = where(theirs, " action_reason", (value) => value === '"delete_because_no_module"');
  return moved.intersection(givenUp).difference(destroyed(ours)).size > 0 &&
    destroyed(ours).isSubsetOf(destroyed(theirs));
}

/**
 * A destroy refreshes different objects. The peers refresh the targets and what those depend on, and list no drift.
 * holdfast refreshes what it would destroy, so it runs no provisioner for a dependent that is gone.
 */
export function isVanishedInDestroy(subject: string, ours: Facts, theirs: Facts): boolean {
  const [list, address] = subject.split(" ");
  const gone = [...ours.keys()].flatMap((each) => /^drift (\S+)/.exec(each)?.[1] ?? []);
  if (list === "drift") return !theirs.has(subject);
  if (list === "plan") return gone.includes(address!) && !ours.has(subject);
  if (list === "state") {
    const attributes = subject.replace(/\S+$/, "attributes");
    return [ours, theirs].some((facts) =>
      facts.get(attributes)?.includes(`"rotation_rfc3339":"${PAST_YEAR}`)
    );
  }
  if (subject === "exit plan") return ours.get(subject) !== "1" && theirs.get(subject) !== "1";
  // The log does not tell the instances of a module apart, so whole blocks are left out.
  const drifted = new Set(gone.map(blockOf));
  const runs = (facts: Facts) =>
    facts.get(subject)?.split("; ").filter((run) => !drifted.has(blockOf(run.split(" ")[1] ?? "")));
  return subject === "provisioners" && String(runs(ours)) === String(runs(theirs));
}

/** OpenTofu refreshes an object that it is to forget, and Terraform does not. */
export function isForgottenUnread(subject: string, ours: Facts, theirs: Facts): boolean {
  const [, address] = /^(?:plan|drift) (.*) \S+$/.exec(subject) ?? [];
  return ours.get(`plan ${address} actions`) === '["forget"]' &&
    theirs.get(`drift ${address} actions`) === '["delete"]';
}
