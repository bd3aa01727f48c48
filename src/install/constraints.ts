/** Version constraints as the lock file spells them, and the choice of a version that meets them. */
import {
  compareVersions,
  parseConstraints,
  parseVersion,
  satisfies,
  type VersionConstraint,
} from "../config/mod.ts";

/**
 * How Terraform and OpenTofu order constraints that name one version. Of two `~>`, the more precise comes first.
 */
const OPERATOR_ORDER: readonly VersionConstraint["operator"][] = [">", ">=", "=", "~>", "<=", "<", "!="];

function compareConstraints(a: VersionConstraint, b: VersionConstraint): number {
  return compareVersions(a.version, b.version) ||
    OPERATOR_ORDER.indexOf(a.operator) - OPERATOR_ORDER.indexOf(b.operator) || b.precision - a.precision;
}

function formatConstraint({ operator, version, precision }: VersionConstraint): string {
  const { major, minor, patch, prerelease } = version;
  const numbers = operator === "~>" && precision < 3 ? [major, minor] : [major, minor, patch];
  return `${operator === "=" ? "" : `${operator} `}${numbers.join(".")}${prerelease && `-${prerelease}`}`;
}

/**
 * Joins all of a provider's constraints, which the loader has checked, into one text. Terraform and OpenTofu
 * refuse a lock file that spells it any other way.
 */
export function normalConstraints(texts: readonly string[]): string {
  const constraints = texts.flatMap((text) => parseConstraints(text) ?? []).sort(compareConstraints);
  return [...new Set(constraints.map(formatConstraint))].join(", ");
}

/** Empty `constraints` allow every release. */
export function allows(
  constraints: string,
  version: string,
  subject: "provider" | "module" = "provider",
): boolean {
  const parsed = parseVersion(version);
  return parsed !== undefined && satisfies(parsed, parseConstraints(constraints, subject) ?? []);
}

/** Providers' versions are always written in full, as `1.2.0` or `1.2.0-beta`. */
export function isProviderVersion(text: string): boolean {
  return /^\d+\.\d+\.\d+(?:$|[-+])/.test(text) && parseVersion(text) !== undefined;
}

/** The candidate with the newest version. If several have it, the first one wins. */
export function newest<T extends { readonly version: string }>(candidates: readonly T[]): T | undefined {
  return candidates.toSorted((a, b) =>
    compareVersions(parseVersion(b.version)!, parseVersion(a.version)!)
  )[0];
}
