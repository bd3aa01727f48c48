import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { PROJECT_DIR } from "./support/tools.ts";

/** A folder of src/ may import only from the rows above its own. */
const ROWS = [
  ["platform"],
  ["diagnostics", "addresses"],
  ["values", "wording"],
  ["hcl", "graph", "abort", "retry", "coalesce", "gateway"],
  ["lang", "state", "aws", "azure", "google"],
  ["storage"],
  ["config", "providers", "provisioners", "backends"],
  ["install", "runtime", "persist", "encryption"],
  ["plan"],
  ["apply", "planfile"],
  ["operations"],
  ["ui", "server"],
  ["commands"],
];
const ENTRY_POINTS = ["mod.ts", "cli.ts"];
/** Other folders may import these too. They are left out of `mod.ts`, so that only a run that needs one loads it. */
const FURTHER_ENTRIES = [
  /^src\/(config\/testing|providers\/mock|operations\/test|ui\/test)\/mod\.ts$/,
  /^src\/(storage\/\w+|state\/edits|plan\/(cut_off|generate|relevance)|ui\/json)\/mod\.ts$/,
  /^src\/platform\/(certificates|network\/\w+)\.ts$/,
  /^src\/(hcl\/writer|config\/loading\/backend_root|providers\/builtin\/factory)\.ts$/,
  /^src\/(backends\/remote\/lease_wait|plan\/import_instance|ui\/state)\.ts$/,
  /^src\/(providers\/description\/mod|install\/(platforms|login)\/mod|operations\/dependencies\/\w+|ui\/dependencies)\.ts$/,
  /^src\/(hcl\/format|lang\/signatures|ui\/graph)\/mod\.ts$/,
  /^src\/(hcl\/line_parser|graph\/reduction|plan\/inspection|operations\/(format|inspect\/\w+))\.ts$/,
  /^src\/ui\/(line_editor|type_text|unified_diff)\.ts$/,
  /^src\/(operations|ui)\/timing\/mod\.ts$/,
  /^src\/install\/initialise\.ts$/,
  /^src\/operations\/(init|installed_providers|show|library_options|backend\/workspace|folder\/(state_folder|overwrite_guard)|state\/\w+)\.ts$/,
  /^src\/operations\/run\/(apply|import|recover|saved_plan|validate)\.ts$/,
  /^src\/aws\/(errors|gateway\/gateway)\.ts$/,
];

/** Static, type-only, bare and dynamic imports of a relative path, re-exports, and workers. */
const RELATIVE_IMPORT = /(?:\bfrom\s*|\bimport\s*\(?\s*|\bnew URL\(\s*)["'`](\.\.?\/[^"'`]*)["'`]/g;
const COMPUTED_IMPORT = /(?<![.\w])(?:await|return|=>|[=(,[])\s*import\(\s*(?!\s|"[^"]*"\s*[,)])/;

function folderOf(path: string): string | undefined {
  return /^src\/([^/]+)\//.exec(path)?.[1];
}

function rowOf(path: string): number {
  if (ENTRY_POINTS.includes(path)) return ROWS.length;
  return ROWS.findIndex((row) => row.includes(folderOf(path)!));
}

function violations(path: string, source: string): string[] {
  if (rowOf(path) === -1) return [`${path} is in no folder of the layout`];
  const code = source.replace(/^\s*(?:\/\/|\/?\*).*$/gm, "");
  const found = COMPUTED_IMPORT.test(code) ? [`${path} imports a computed path`] : [];
  for (const [, specifier] of code.matchAll(RELATIVE_IMPORT)) {
    const target = posix.join(posix.dirname(path), specifier!);
    const folder = folderOf(target);
    if (folder === folderOf(path) || (folder === undefined && target === "package.json")) continue;
    if (rowOf(target) === -1 || rowOf(target) >= rowOf(path)) {
      found.push(`${path} imports ${target}, which is not in a row above it`);
    } else if (target !== `src/${folder}/mod.ts` && !FURTHER_ENTRIES.some((entry) => entry.test(target))) {
      found.push(`${path} imports ${target} past its mod.ts`);
    }
  }
  return found;
}

const SOURCES = readdirSync(join(PROJECT_DIR, "src"), { recursive: true, encoding: "utf8" })
  .map((path) => `src/${path.replaceAll("\\", "/")}`)
  .filter((path) => path.endsWith(".ts"));
const read = (path: string) => readFileSync(join(PROJECT_DIR, path), "utf8");

Deno.test("every folder imports only from rows above its own, through their mod.ts", () => {
  assert.deepEqual([...SOURCES, ...ENTRY_POINTS].flatMap((path) => violations(path, read(path))), []);
});

Deno.test("the rule allows imports within a folder and from a higher row's mod.ts", () => {
  const source = `
    import { a } from "../function.ts";
    import type { B } from "../../values/mod.ts";
    const c = await import(
      "./text.ts"
    );`;
  assert.deepEqual(violations("src/lang/functions/mod.ts", source), []);
});

Deno.test("the rule catches each kind of forbidden import", () => {
  const cases: [string, string, RegExp][] = [
    ["src/plan/a.ts", `import { a } from "../apply/mod.ts";`, /not in a row above/],
    ["src/plan/a.ts", `import type {\n  A,\n} from "../planfile/mod.ts";`, /not in a row above/],
    ["src/plan/a.ts", `export * from "../ui/mod.ts";`, /not in a row above/],
    ["src/plan/a.ts", `import "../../mod.ts";`, /not in a row above/],
    ["src/plan/a.ts", `import "../../tests/support/mod.ts";`, /not in a row above/],
    ["src/plan/a.ts", `const a = await import("../apply/mod.ts");`, /not in a row above/],
    ["src/plan/a.ts", `type A = import("../values/type.ts").Type;`, /past its mod\.ts/],
    ["src/plan/a.ts", `import { a } from "../lang/functions/mod.ts";`, /past its mod\.ts/],
    ["src/backends/a.ts", `import { a } from "../storage/pg/pool.ts";`, /past its mod\.ts/],
    ["src/storage/a.ts", `import { a } from "../backends/mod.ts";`, /not in a row above/],
    ["cli.ts", `import { a } from "./src/commands/apply.ts";`, /past its mod\.ts/],
    ["src/plan/a.ts", `const a = await import(name);`, /computed path/],
    ["src/helpers/a.ts", "", /no folder of the layout/],
    ["src/a.ts", "", /no folder of the layout/],
  ];
  for (const [path, source, expected] of cases) {
    assert.match(violations(path, source).join(), expected, source);
  }
});

/**
 * What may know AWS: its own folder, the store and backend on S3, its key provider and their list, the
 * language's syntax of module sources, and the login to Google with an identity from AWS.
 */
const KNOWS_AWS =
  /^src\/((aws|storage\/s3|backends\/s3)\/|(install\/modules\/source|google\/auth_client|encryption\/key_providers\/(aws_kms|registry))\.ts$)/;
const AWS_NAME = /(?<![A-Za-z])(aws|AWS|[Aa]mazon|ec2|EC2|[Rr]oute[ _]?53|[Dd]ynamo|CNAME)|Aws|Ec2/;

/** `operations/` puts the parts together, so it alone may import from `aws/`. */
function awsNames(path: string, source: string): string[] {
  const rest = path.startsWith("src/operations/") ? source.replace(/\/aws\/[\w/]+\.ts"/g, "") : source;
  const names = rest.split("\n").filter((line) => AWS_NAME.test(line));
  return KNOWS_AWS.test(path) ? [] : names.map((line) => `${path}: ${line.trim()}`);
}

Deno.test("the core knows no cloud", () => {
  assert.deepEqual(SOURCES.flatMap((path) => awsNames(path, read(path))), []);
  for (
    const line of ['type === "aws_vpc"', "// Route 53", 'import "../aws/mod.ts"', "isAwsCode", '"CNAME"']
  ) {
    assert.equal(awsNames("src/plan/a.ts", line).length, 1, line);
  }
  assert.deepEqual(awsNames("src/plan/a.ts", "// It draws the laws of a funcName."), []);
});

Deno.test("no two exported types have the same name", () => {
  const declared = SOURCES.flatMap((path) =>
    [...read(path).matchAll(/^export (?:interface|type|class) (\w+)/gm)].map(([, name]) => ({ name, path }))
  );
  assert.ok(declared.some(({ name }) => name === "Backend"));
  const sameNames = Map.groupBy(declared, ({ name }) => name).values().filter((all) => all.length > 1);
  assert.deepEqual([...sameNames], []);
});
