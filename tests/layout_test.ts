import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { PROJECT_DIR } from "./support/tools.ts";

/** A folder of src/ may import only from the rows above its own. */
const ROWS = [
  ["platform", "system"],
  ["diagnostics", "addresses", "lazy", "tls"],
  ["values", "wording"],
  ["hcl", "graph", "abort", "retry", "coalesce", "aws"],
  ["lang", "state", "storage"],
  ["config", "providers", "backends", "gateway"],
  ["install", "plan", "persist"],
  ["apply"],
  ["operations"],
  ["ui", "server"],
  ["commands"],
];
const ENTRY_POINTS = ["mod.ts", "cli.ts"];
/** Each store has a `mod.ts` of its own, so that a run loads only the client library that it uses. */
const STORE_MOD = /^src\/storage\/\w+\/mod\.ts$/;
/** The digests and the file system lie in backends/, and are all that storage/ may take from there. */
const LENT_TO_STORAGE = /^src\/backends\/(digests|local\/(durable_files|file_system|system_files))\.ts$/;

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
    if (folderOf(path) === "storage" && LENT_TO_STORAGE.test(target)) continue;
    if (rowOf(target) === -1 || rowOf(target) >= rowOf(path)) {
      found.push(`${path} imports ${target}, which is not in a row above it`);
    } else if (target !== `src/${folder}/mod.ts` && !STORE_MOD.test(target)) {
      found.push(`${path} imports ${target} past its mod.ts`);
    }
  }
  return found;
}

Deno.test("every folder imports only from rows above its own, through their mod.ts", () => {
  const sources = readdirSync(join(PROJECT_DIR, "src"), { recursive: true, encoding: "utf8" })
    .map((path) => `src/${path.replaceAll("\\", "/")}`)
    .filter((path) => path.endsWith(".ts"));
  const read = (path: string) => readFileSync(join(PROJECT_DIR, path), "utf8");
  assert.deepEqual([...sources, ...ENTRY_POINTS].flatMap((path) => violations(path, read(path))), []);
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
    ["src/plan/a.ts", `import type {\n  A,\n} from "../persist/mod.ts";`, /not in a row above/],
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
