/** Writes a model as files. A reference to a block that is gone, or that comes later, becomes a literal. */
import {
  type Block,
  type Expression,
  keysOf,
  leader,
  localAddress,
  type Module,
  modulesOf,
  type Resource,
  visible,
} from "./model.ts";

export const PROVISIONER_LOG = "provisioners.log";

interface Site {
  module: Module;
  block: Block;
}

const VALUE = {
  terraform_data: "output",
  null_resource: "triggers",
  random_string: "keepers",
  time_rotating: "triggers",
};

function ownKey({ module, block }: Site): string | undefined {
  return { single: undefined, count: "count.index", for_each: "each.key" }[keysOf(module, block).kind];
}

/** The instance with the site's own key where there is one, else the first. */
function instanceOf(site: Site, target: Block, matching: boolean): string | undefined {
  const [own, theirs] = [keysOf(site.module, site.block), keysOf(site.module, target)];
  if (
    matching && ownKey(site) && own.kind === theirs.kind && own.keys.every((key) => theirs.keys.includes(key))
  ) {
    return `${localAddress(target)}[${ownKey(site)}]`;
  }
  return theirs.keys.length === 0 ? undefined : localAddress(target) + theirs.keys[0];
}

function reference(site: Site, { target: id, shape }: Expression & { kind: "reference" }): string {
  const target = visible(site.module, site.block, id);
  if (target === undefined || target.kind === "output" || target.kind === "check") return `"gone"`;
  const address = localAddress(target);
  if (target.kind === "local") return address;
  const output = target.kind === "call" && target.module.blocks.find(({ kind }) => kind === "output");
  const name = target.kind === "resource"
    ? shape === "value" ? VALUE[target.type] : "id"
    : target.kind === "data"
    ? "outputs"
    : output && output.name;
  const attribute = name ? `.${name}` : "";
  // A whole null_data_source holds a number that is new at every read.
  const whole = target.kind !== "data";
  if (shape === "whole" && whole) return address;
  const instance = instanceOf(site, target, shape === "matching");
  if (shape === "splat" || instance === undefined) {
    return keysOf(site.module, target).kind === "for_each"
      ? `{ for k, v in ${address} : k => v${attribute} }`
      : `${address}[*]${attribute}`;
  }
  return shape === "instance" && whole ? instance : instance + attribute;
}

function anyValue(site: Site, expression: Expression): string {
  switch (expression.kind) {
    case "literal":
      return `"${expression.text}"`;
    case "input":
    case "secret":
      return `var.${expression.kind}`;
    case "key":
      return ownKey(site) ?? `"only"`;
    case "reference":
      return reference(site, expression);
    case "sensitive":
      return `sensitive(${anyValue(site, expression.inner)})`;
    case "template":
      return `"\${${text(site, expression.left)}}/\${${text(site, expression.right)}}"`;
    case "object":
      return `{ l = ${anyValue(site, expression.left)}, r = ${anyValue(site, expression.right)} }`;
    case "tuple":
      return `[${anyValue(site, expression.left)}, ${anyValue(site, expression.right)}]`;
    case "choice":
      return `(${text(site, expression.left)} == "a" ? "chosen" : ${text(site, expression.right)})`;
  }
}

function text(site: Site, expression: Expression): string {
  const value = anyValue(site, expression);
  const isText = ["literal", "secret", "template", "choice"].includes(expression.kind) ||
    /^[^*(]*\.id$/.test(value);
  return isText ? value : `jsonencode(${value})`;
}

function nested(head: string, lines: (string | false | undefined)[]): string {
  const body = lines.filter((line) => typeof line === "string").flatMap((line) => line.split("\n"));
  return [`${head} {`, ...body.map((line) => `  ${line}`), "}"].join("\n");
}

function metaArguments({ module, block }: Site): string[] {
  const { kind, keys } = keysOf(module, block);
  const followed = leader(module, block);
  const lines = [];
  if (kind === "count") lines.push(`count = ${followed ? `length(${localAddress(followed)})` : keys.length}`);
  if (kind === "for_each") {
    const listed = `toset([${keys.map((key) => key.slice(1, -1)).join(", ")}])`;
    lines.push(`for_each = ${followed ? localAddress(followed) : listed}`);
  }
  const awaited = block.dependsOn.flatMap((id) => visible(module, block, id) ?? [])
    .filter(({ kind }) => kind === "resource" || kind === "call" || kind === "data");
  if (awaited.length > 0) lines.push(`depends_on = [${awaited.map(localAddress).join(", ")}]`);
  return lines;
}

function condition(site: Site, head?: string): string | undefined {
  const { id, condition } = site.block;
  const on = condition?.on ?? site.block.value;
  const self = head === undefined && condition?.when === "postcondition" ? ` && self.id != ""` : "";
  if (condition === undefined && head !== "assert") return undefined;
  return nested(head ?? condition!.when, [
    `condition = (${text(site, on)} == "never" ? "" : var.broken) != "${id}"${self}`,
    `error_message = "Block ${id} is broken."`,
  ]);
}

function provisioners(site: Site, prefix: string): string[] {
  const key = { single: "", count: "[${count.index}]", for_each: `[\\"\${each.key}\\"]` };
  const address = prefix + localAddress(site.block) + key[keysOf(site.module, site.block).kind];
  return ["create", "destroy"].map((when) =>
    nested(`provisioner "local-exec"`, [
      `when = ${when}`,
      `command = "echo '${when} ${address}' >> ${PROVISIONER_LOG}; test x$FAILING != x${when}${site.block.id}"`,
    ])
  );
}

function resource(site: Site, block: Resource, prefix: string): string {
  const { type, value, trigger, ignore, triggeredBy } = block;
  const map = VALUE[type];
  const ignored = type === "terraform_data"
    ? { value: "[input]", trigger: "[triggers_replace]", all: "all" }
    : { value: `[${map}]`, trigger: `[${map}["t"]]`, all: "all" };
  const source = triggeredBy && visible(site.module, block, triggeredBy.target);
  const instance = source?.kind === "resource" ? instanceOf(site, source, true) : undefined;
  const replacedBy = source?.kind === "resource" && instance && {
    whole: localAddress(source),
    instance,
    id: `${instance}.id`,
    value: `${instance}.${VALUE[source.type]}`,
  }[triggeredBy!.shape];
  const lifecycle = [
    block.createBeforeDestroy && "create_before_destroy = true",
    ignore && `ignore_changes = ${ignored[ignore]}`,
    !!replacedBy && `replace_triggered_by = [${replacedBy}]`,
    condition(site),
  ];
  return nested(`resource "${type}" "${block.name}"`, [
    ...metaArguments(site),
    ...type === "terraform_data"
      ? [`input = ${anyValue(site, value)}`, trigger && `triggers_replace = ${anyValue(site, trigger)}`]
      : [`${map} = { v = ${text(site, value)}${trigger ? `, t = ${text(site, trigger)}` : ""} }`],
    type === "random_string" && "length = 20\nspecial = false",
    type === "time_rotating" && `rfc3339 = "${2200 + block.id}-01-01T00:00:00Z"\nrotation_years = 1`,
    lifecycle.some(Boolean) && nested("lifecycle", lifecycle),
    ...block.provisioned ? provisioners(site, prefix) : [],
  ]);
}

function renderBlock(site: Site, prefix: string): string {
  const { block } = site;
  switch (block.kind) {
    case "resource":
      return resource(site, block, prefix);
    case "data":
      return nested(`data "null_data_source" "${block.name}"`, [
        ...metaArguments(site),
        `inputs = { v = ${text(site, block.value)} }`,
        block.condition && nested("lifecycle", [condition(site)]),
      ]);
    case "local":
      return nested("locals", [`${block.name} = ${anyValue(site, block.value)}`]);
    case "check":
      return nested(`check "${block.name}"`, [condition(site, "assert")]);
    case "output":
      return nested(`output "${block.name}"`, [
        prefix === "" && !block.sensitive
          ? `value = nonsensitive(sensitive(${text(site, block.value)}))`
          : `value = ${anyValue(site, block.value)}`,
        block.sensitive && "sensitive = true",
        ...metaArguments(site),
        condition(site, "precondition"),
      ]);
    case "call":
      return nested(`module "${block.name}"`, [
        `source = "${prefix === "" ? "." : ".."}/m${block.id}"`,
        ...metaArguments(site),
        `input = ${anyValue(site, block.value)}\nsecret = var.secret\nbroken = var.broken`,
      ]);
  }
}

const VARIABLES = `variable "input" { default = "a" }
variable "broken" { default = "" }
variable "secret" {
  default = "hush"
  sensitive = true
}`;

export function render(root: Module): Record<string, string> {
  return Object.fromEntries([...modulesOf(root)].map(({ module, calls }) => {
    const prefix = calls.map(({ name }) => `module.${name}.`).join("");
    const blocks = module.blocks.map((block) => renderBlock({ module, block }, prefix));
    return [
      calls.length === 0 ? "main.tf" : `m${calls.at(-1)!.id}/main.tf`,
      [VARIABLES, ...blocks, ...module.notes, ""].join("\n"),
    ];
  }));
}
