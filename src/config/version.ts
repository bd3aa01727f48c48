/** Parses and compares versions and version constraints. */

export interface Version {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
  /** What follows the dash in `1.0.0-beta.2`; empty for a release. */
  readonly prerelease: string;
}

export interface VersionConstraint {
  readonly operator: "=" | "!=" | ">" | ">=" | "<" | "<=" | "~>";
  readonly version: Version;
  /** How many numbers were written. With `~>`, the last of them may rise. */
  readonly precision: number;
}

const VERSION = /^v?(\d{1,15}(?:\.\d{1,15}){0,2})(?:\.0)*(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?$/;

/** Reads `1.2.3`, `v1.2` or `1.2.3-beta+build`. Numbers that are left out are zero. */
export function parseVersion(text: string): Version | undefined {
  const [, numbers, prerelease = ""] = VERSION.exec(text) ?? [];
  if (numbers === undefined) return undefined;
  const [major = 0, minor = 0, patch = 0] = numbers.split(".").map(Number);
  return { major, minor, patch, prerelease };
}

function comparePrereleases(a: string, b: string): number {
  if (a === "" || b === "") return Number(a === "") - Number(b === "");
  const left = a.split(".");
  const right = b.split(".");
  for (const [index, part] of left.entries()) {
    const other = right[index];
    if (other === undefined) break;
    if (part === other) continue;
    const numeric = /^\d+$/.test(part);
    if (numeric !== /^\d+$/.test(other)) return numeric ? -1 : 1;
    return numeric ? Number(part) - Number(other) : part < other ? -1 : 1;
  }
  return left.length - right.length;
}

/** The order of Semantic Versioning. */
export function compareVersions(a: Version, b: Version): number {
  return a.major - b.major || a.minor - b.minor || a.patch - b.patch ||
    comparePrereleases(a.prerelease, b.prerelease);
}

/**
 * Reads constraints that commas separate; undefined if the text has another shape.
 *
 * Terraform and OpenTofu have two grammars. For modules and the language, a version may start with `v` and `~> 1`
 * has no upper bound. For providers, `v` is refused and `~> 1` stays below 2.
 */
export function parseConstraints(
  text: string,
  subject: "provider" | "module" | "language" = "provider",
): VersionConstraint[] | undefined {
  const constraints: VersionConstraint[] = [];
  for (const clause of text.split(",")) {
    const [, written = "=", number = ""] = /^(!=|>=|<=|~>|[=<>])?\s*(\S+)$/.exec(clause.trim()) ?? [];
    const version = parseVersion(number);
    if (version === undefined || (subject === "provider" && number.startsWith("v"))) return undefined;
    const precision = Math.min(3, number.replace(/[-+].*/, "").split(".").length);
    const unbounded = written === "~>" && precision === 1 && subject !== "provider";
    const operator = unbounded ? ">=" : written as VersionConstraint["operator"];
    constraints.push({ operator, version, precision });
  }
  return constraints;
}

function meets(version: Version, { operator, version: bound, precision }: VersionConstraint): boolean {
  const order = compareVersions(version, bound);
  switch (operator) {
    case "=":
      return order === 0;
    case "!=":
      return order !== 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~>":
      return order >= 0 && version.major === bound.major && (precision < 3 || version.minor === bound.minor);
  }
}

/** A prerelease is accepted only where a constraint names exactly that version. */
export function satisfies(version: Version, constraints: readonly VersionConstraint[]): boolean {
  if (version.prerelease !== "" && !constraints.some(({ operator }) => operator === "=")) return false;
  return constraints.every((constraint) => meets(version, constraint));
}
