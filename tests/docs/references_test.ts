import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { PROJECT_DIR } from "../support/tools.ts";
import { type Page, pageAt, PAGES, parsePage } from "./manual.ts";

const exists = (path: string) => existsSync(join(PROJECT_DIR, path));

/** As GitHub makes them. */
function anchorsOf({ prose }: Page): string[] {
  return [...prose.matchAll(/^#+ (.+)$/gm)]
    .map(([, title]) => title!.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function brokenReferences(page: Page): string[] {
  const links = [...page.prose.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link!);
  const brokenLinks = links.filter((link) => {
    const [file, anchor] = link.split("#");
    const path = file ? posix.join(posix.dirname(page.path), file) : page.path;
    return !exists(path) || (anchor !== undefined && !anchorsOf(file ? pageAt(path) : page).includes(anchor));
  });
  const paths = page.spans.flatMap((span) =>
    span.match(/(?<![\w/.])(tests|src|scripts|examples)\/[\w./]*/g) ?? []
  );
  return [...brokenLinks, ...paths.filter((path) => !exists(path))].map((name) => `${page.path}: ${name}`);
}

Deno.test("every link, anchor and file that the manual names exists", () => {
  assert.deepEqual(PAGES.flatMap(brokenReferences), []);
});

Deno.test("a missing page, anchor or test file is found", () => {
  const text =
    "# A `b`\n[1](#a-b) [2](#c) [3](no.md) [4](ci.md#no) [5](ci.md#ci) `tests/no_test.ts` `tests/`";
  assert.deepEqual(
    brokenReferences(parsePage("docs/ci.md", text)),
    ["#c", "no.md", "ci.md#no", "tests/no_test.ts"].map((name) => `docs/ci.md: ${name}`),
  );
});

Deno.test("the README's index has every page", () => {
  const index = pageAt("README.md").prose.split("## Docs")[1]!;
  assert.deepEqual(PAGES.map(({ path }) => path).filter((path) => !index.includes(`(${path})`)), [
    "README.md",
  ]);
});

Deno.test("the architecture's table has the folders of src/", () => {
  const table = pageAt("docs/architecture.md").prose.split("## The layout")[1]!;
  const listed = table.match(/^\|[^|]+/gm)!.join().match(/\w+(?=\/`)/g)!;
  assert.deepEqual(listed.sort(), readdirSync(join(PROJECT_DIR, "src")).sort());
});
