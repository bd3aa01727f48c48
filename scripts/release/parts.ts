/** Mends and rearranges the minified files that the bundler has split the program into. */
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deno, TaskError } from "../subprocess.ts";

/** The text of each part, by its file's name. */
type Parts = Map<string, string>;

export const ENTRY_PART: string = "cli.js";
/** The one part that holds all that `ENTRY_PART` imports statically. */
const START_PART = "start.js";

const STATIC_IMPORT = /import(?:\{([^}]*)\}from)?"\.\/([^"]+)";/g;
const DYNAMIC_IMPORT = /import\("\.\/([^"]+)"\)/g;
/** How a part ends that holds a CommonJS package. */
const COMMON_JS_END = /export default [\w$]+\(\);/;
/** How the bundler makes the `require` of the CommonJS packages. */
const CREATE_REQUIRE =
  /import\{createRequire as (\w+)\} from "node:module";var ([\w$]+)=\1\(import\.meta\.url\);/;
const REQUIRE_ON_DEMAND = `(() => {
  let made;
  const real = () => made ??= process.getBuiltinModule("node:module").createRequire(import.meta.url);
  return new Proxy(() => {}, { apply: (_, __, args) => real()(...args), get: (_, name) => real()[name] });
})()`;

/**
 * The bundler gives a CommonJS package that is imported on demand only a default export. This gives each such
 * import the package's named exports too, as Deno does. The AWS and Google libraries make such imports themselves.
 */
function restoreNamedExports(parts: Parts): void {
  const mend = (call: string, target: string): string =>
    COMMON_JS_END.test(parts.get(target) ?? "")
      ? `${call}.then(m=>({...m.default,default:m.default}))`
      : call;
  for (const [name, text] of parts) parts.set(name, text.replace(DYNAMIC_IMPORT, mend));
}

/** Every command loads the part that makes `require`. Most never call it, and `node:module` takes 10 ms to load. */
function deferRequire(parts: Parts): void {
  const found = parts.entries().find(([, text]) => CREATE_REQUIRE.test(text));
  if (!found) throw new TaskError("The bundler now makes `require` in another way. Adapt CREATE_REQUIRE.");
  parts.set(found[0], found[1].replace(CREATE_REQUIRE, `var $2=${REQUIRE_ON_DEMAND};`));
}

/** The parts that `name` imports statically, in the order in which they run. */
function importedBy(parts: Parts, name: string, found: Set<string> = new Set()): Set<string> {
  for (const [, , target] of parts.get(name)!.matchAll(STATIC_IMPORT)) {
    if (!found.has(target!)) importedBy(parts, target!, found).add(target!);
  }
  return found;
}

/**
 * Makes every other part import from `START_PART` what it imported from one of `joined`. Returns the source of a
 * module that exports those names.
 */
function redirectImports(parts: Parts, joined: readonly string[]): string {
  const exported = joined.map(() => new Set<string>());
  function redirect(statement: string, list: string | undefined, target: string): string {
    const index = joined.indexOf(target);
    if (index < 0) return statement;
    // A bare import only has its part run, and the entry has done that.
    if (list === undefined) return "";
    const names = list.split(",").map((item) => {
      const [name, local = name] = item.split(" as ");
      exported[index]!.add(`${name} as ${name}_${index}`);
      return `${name}_${index} as ${local}`;
    });
    return `import{${names}}from"./${START_PART}";`;
  }
  for (const [name, text] of parts) {
    if (!joined.includes(name)) parts.set(name, text.replace(STATIC_IMPORT, redirect));
  }
  return joined.map((name, index) => `export{${[...exported[index]!]}}from"./${name}";`).join("");
}

/**
 * Mends the parts in `dir`. The bundler cuts what every command loads into some sixty of them, since other parts
 * import pieces of it, and each file takes time to load. So those are bundled again, into one.
 */
export async function finishParts(dir: string): Promise<void> {
  const parts: Parts = new Map(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]));
  restoreNamedExports(parts);
  deferRequire(parts);
  const joined = [...importedBy(parts, ENTRY_PART)];
  const source = `source-of-${START_PART}`;
  parts.set(source, redirectImports(parts, joined));
  for (const [name, text] of parts) writeFileSync(join(dir, name), text);

  const onDemand = new Set(
    joined.flatMap((name) => [...parts.get(name)!.matchAll(DYNAMIC_IMPORT)].map(([, target]) => target)),
  );
  const externals = [...onDemand].map((target) => `--external=./${target}`);
  await deno(
    ["bundle", "--quiet", "--minify", "--no-config", ...externals, "--output", START_PART, source],
    dir,
  );
  for (const name of [...joined, source]) rmSync(join(dir, name));
}
