/**
 * Generates the configuration of each step. Every choice is seeded by its place and by the last step that edited
 * that place, so most of a configuration stays the same from one step to the next.
 */
import { type Chooser, chooserFor } from "../support/seeds.ts";
import { SOURCE } from "./provider.ts";
import { isSingle, type Member, type Schemas, type Type } from "./schema.ts";

interface Place {
  readonly seed: string;
  readonly step: number;
}

const below = ({ seed, step }: Place, key: string | number): Place => ({ seed: `${seed}.${key}`, step });

/** `aspect` tells apart choices about one place that change independently. */
function diceAt({ seed, step }: Place, aspect: string): Chooser {
  while (step > 0 && !chooserFor(`${seed} ${aspect} edit ${step}`).chance(0.13)) step--;
  return chooserFor(`${seed} ${aspect} ${step}`);
}

const keysAt = (place: Place) => {
  const dice = diceAt(place, "keys");
  return ["x", "y", "z"].filter(() => dice.chance(0.55));
};

/** Makes a few expressions sensitive, or unknown until the apply, with or without a type. */
function disguised(place: Place, text: string): string {
  const dice = diceAt(place, "disguise");
  if (dice.chance(0.04)) return `sensitive(${text})`;
  if (dice.chance(0.03)) return `[${text}][local.later]`;
  return dice.chance(0.03) ? `(local.later == 0 ? ${text} : null)` : text;
}

function collection(place: Place, kind: string, item: (place: Place) => string): string {
  const keys = keysAt(place);
  if (kind === "map") return `{ ${keys.map((key) => `${key} = ${item(below(place, key))}`).join(", ")} }`;
  return `[${keys.map((key) => item(below(place, key))).join(", ")}]`;
}

function literal(place: Place, type: Type): string {
  const dice = diceAt(place, "value");
  const primitives = {
    string: ['"a"', '"b"', '"c"', '"d"', '"e"', '""', '"f\\ng"', "jsonencode({ h = 1 })"],
    number: ["0", "1", "2", "2.5"],
    bool: ["true", "false"],
  };
  if (type === "dynamic") {
    return literal(below(place, "any"), dice.pick(["string", ["list", "string"], ["map", "bool"]]));
  }
  if (typeof type === "string") return dice.pick(primitives[type]);
  const [kind, inner] = type;
  const typed = (place: Place, type: Type) => disguised(place, literal(place, type));
  if (kind !== "object") return collection(place, kind, (each) => typed(each, inner));
  return `{ ${
    Object.entries(inner).map(([key, each]) => `${key} = ${typed(below(place, key), each)}`).join(", ")
  } }`;
}

function attribute(place: Place, member: Member): string {
  const object = (each: Place) => `{\n${body(each, member.members!)}}`;
  if (member.type) return disguised(place, literal(place, member.type));
  if (isSingle(member)) return disguised(place, object(place));
  return disguised(
    place,
    collection(place, member.nesting!, (each) => disguised(below(each, "item"), object(each))),
  );
}

function blocks(place: Place, block: Member): string {
  const keys = keysAt(place).slice(0, isSingle(block) ? 1 : undefined);
  return keys.map((key) => {
    const each = isSingle(block) ? place : below(place, key);
    const content = body(each, block.members!);
    const isLabelled = block.nesting === "map";
    if (!diceAt(each, "dynamic").chance(0.2)) {
      return `${block.name} ${isLabelled ? `"${key}" ` : ""}{\n${content}}\n`;
    }
    const labels = isLabelled ? `labels = ["${key}"]\n` : "";
    const items = diceAt(each, "for_each").pick([
      "[1]",
      "[1]",
      "[1]",
      "[]",
      "[[1]][local.later]",
      "[[]][local.later]",
    ]);
    return `dynamic "${block.name}" {\nfor_each = ${items}\n${labels}content {\n${content}}\n}\n`;
  }).join("");
}

function body(place: Place, members: readonly Member[]): string {
  return members.map((member) => {
    const here = below(place, member.name);
    if (member.isBlock) return blocks(here, member);
    if (member.name === "label" || !(member.required || member.optional)) return "";
    return member.required || diceAt(here, "set").chance(0.65)
      ? `${member.name} = ${attribute(here, member)}\n`
      : "";
  }).join("");
}

/** A path to a member or to a part of it, which an object may lack. */
function pathInto(dice: Chooser, members: readonly Member[]): string {
  const member = dice.pick(members);
  const kind = member.nesting ?? member.type[0];
  if (kind === "set" || dice.chance(0.3)) return member.name;
  const step = { list: `[${dice.pick([0, 1])}]`, map: `["${dice.pick(["x", "y"])}"]`, object: ".p" }[kind] ??
    "";
  return member.name + step +
    (member.members && dice.chance(0.7) ? `.${pathInto(dice, member.members)}` : "");
}

function blocksOfType(place: Place, type: string, members: readonly Member[]): string {
  const dice = diceAt(place, "resource");
  const own = members.filter(({ name }) => name !== "id" && name !== "label");
  const ignored = dice.chance(0.3)
    ? dice.pick([`[${pathInto(dice, own)}]`, `[${pathInto(dice, own)}]`, "all"])
    : "[]";
  const data = dice.chance(0.25) && !JSON.stringify(members).includes('"writeOnly":true');
  if (place.step > 0 && diceAt(place, "removal").chance(0.15)) return "";
  return `
resource "${type}" "r" {
label = "${type}.r"
${body(place, members)}lifecycle {
ignore_changes = ${ignored}
create_before_destroy = ${dice.chance(0.3)}
}
}
${data ? `data "${type}" "d" {\nlabel = "data.${type}.d"\n${body(below(place, "data"), members)}}` : ""}
resource "terraform_data" "${type}" {
triggers_replace = try(${data ? `data.${type}.d` : `${type}.r`}.${pathInto(dice, own)}, "absent")
}
resource "terraform_data" "${type}_follower" {
lifecycle {
replace_triggered_by = [${type}.r.${pathInto(dice, own)}]
}
}
output "${type}" {
value = nonsensitive(sensitive(try(${type}.r.${pathInto(dice, own)}, "absent")))
sensitive = true
}
`;
}

export const REQUIRED_PROVIDER = `terraform {
required_providers {
shape = { source = "${SOURCE}" }
}
}`;

export function configuration(schemas: Schemas, seed: number, step: number): string {
  return `${REQUIRED_PROVIDER}
resource "terraform_data" "step" { input = ${step} }
locals { later = terraform_data.step.output * 0 }
${
    Object.entries(schemas).map(([type, members]) =>
      blocksOfType({ seed: `${seed} ${type}`, step }, type, members)
    ).join("")
  }`;
}
