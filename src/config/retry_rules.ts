/** Reads the `retry` blocks of `holdfast.hcl`. */
import { collect, type Diagnostic, fail, throwIfErrors } from "../diagnostics/mod.ts";
import { type Attribute, type Block, parseFile } from "../hcl/mod.ts";
import { wildcardMatcher } from "../lang/mod.ts";
import { parseDurationMs, type RetryAction, type RetryRule } from "../retry/mod.ts";
import { asSafeInteger, listType, NUMBER, STRING } from "../values/mod.ts";
import { constantString, constantValue, convertOrUndefined } from "./blocks/constants.ts";
import { diskReader } from "./loading/files.ts";

/** Terraform and OpenTofu read only `.tf` and `.tofu` files, so they ignore this one. */
const FILE_NAME = "holdfast.hcl";
const MAX_ATTEMPTS = 100;
const MAX_DELAY_MS = 3_600_000;
const ARGUMENTS = ["types", "actions", "message", "attempts", "delay", "max_delay"];
const ACTIONS: ReadonlyMap<string, RetryAction> = new Map([
  ["read", "read"],
  ["create", "create"],
  ["update", "update"],
  ["delete", "delete"],
  ["destroy", "delete"],
]);

function refuse({ name, expression }: Attribute, expected: string): never {
  return fail("Invalid retry rule", `"${name}" must be ${expected}.`, expression.range);
}

function strings(attribute: Attribute): string[] {
  const list = convertOrUndefined(constantValue(attribute.expression), listType(STRING));
  const expected = "a list of one or more strings";
  if (list?.kind !== "list" || list.items.length === 0) refuse(attribute, expected);
  return list.items.map((item) => item.kind === "string" ? item.value : refuse(attribute, expected));
}

function typeMatcher(attribute: Attribute): RetryRule["matchesType"] {
  const matchers = strings(attribute).map((pattern) =>
    /^[\w*-]+$/.test(pattern)
      ? wildcardMatcher(pattern)
      : refuse(attribute, 'type names, with * for any text, such as "random_*"')
  );
  return (type) => matchers.some((matches) => matches(type));
}

function actionsOf(attribute: Attribute): RetryAction[] {
  return strings(attribute).map((name) =>
    ACTIONS.get(name) ?? refuse(attribute, "a list of read, create, update and delete")
  );
}

function attemptsOf(attribute: Attribute): number {
  const value = convertOrUndefined(constantValue(attribute.expression), NUMBER);
  const attempts = value?.kind === "number" ? asSafeInteger(value.value) ?? 0 : 0;
  return attempts >= 1 && attempts <= MAX_ATTEMPTS
    ? attempts
    : refuse(attribute, `a whole number from 1 to ${MAX_ATTEMPTS}`);
}

function delayOf(attribute: Attribute): number {
  const delayMs = parseDurationMs(constantString(attribute, []) ?? "") ?? Infinity;
  return delayMs <= MAX_DELAY_MS
    ? delayMs
    : refuse(attribute, 'a duration of at most an hour, such as "30s"');
}

function textMatcher(attribute: Attribute, { RE2JS }: typeof import("re2js")): RetryRule["matchesText"] {
  const expected = "a regular expression as the function regex takes it";
  const source = constantString(attribute, []) || refuse(attribute, expected);
  try {
    const pattern = RE2JS.compile(source);
    return (text) => pattern.matcher(text).find();
  } catch (thrown) {
    return refuse(attribute, `${expected} (${thrown instanceof Error ? thrown.message : thrown})`);
  }
}

function ruleOf({ body }: Block, re2: typeof import("re2js"), problems: Diagnostic[]): RetryRule {
  const attributes = collect(problems, () => body.content({ attributes: ARGUMENTS }))?.attributes;
  const read = <T>(name: string, parse: (attribute: Attribute) => T): T | undefined => {
    const attribute = attributes?.get(name);
    return attribute && collect(problems, () => parse(attribute));
  };
  return {
    matchesType: read("types", typeMatcher),
    actions: read("actions", actionsOf),
    matchesText: read("message", (attribute) => textMatcher(attribute, re2)),
    attempts: read("attempts", attemptsOf),
    delayMs: read("delay", delayOf),
    maxDelayMs: read("max_delay", delayOf),
  };
}

/** The `retry` blocks of the folder's `holdfast.hcl`, in order. Without that file there are none. */
export async function loadRetryRules(dir: string): Promise<RetryRule[]> {
  const reader = diskReader(dir);
  if (!(await reader.listFiles(".")).includes(FILE_NAME)) return [];
  const { blocks } = parseFile({ name: FILE_NAME, text: await reader.readFile(FILE_NAME) }).content({
    blocks: { retry: [] },
  });
  const re2 = await import("re2js");
  const problems: Diagnostic[] = [];
  const rules = blocks.map((block) => ruleOf(block, re2, problems));
  throwIfErrors(problems);
  return rules;
}
