/** The interface that registries and mirrors implement to offer provider packages. */
import type { ProviderAddress } from "../addresses/mod.ts";

const GO_ARCHITECTURES: Readonly<Record<typeof Deno.build.arch, string>> = {
  x86_64: "amd64",
  aarch64: "arm64",
};

/** This machine as package names spell it, for example `linux_amd64`. */
export const PLATFORM: string = `${Deno.build.os}_${GO_ARCHITECTURES[Deno.build.arch]}`;

/** How a package was authenticated, apart from the lock file. */
export type Authentication =
  | { readonly kind: "signed"; readonly keyId: string; readonly expired: boolean }
  /** The registry gave checksums, and has no key for the provider. */
  | { readonly kind: "unsigned" }
  | { readonly kind: "mirror-checksum" }
  | { readonly kind: "none" };

export type DownloadProgress = (receivedBytes: number, totalBytes: number | undefined) => void;

/** One version of a provider, built for one platform. */
export interface ProviderPackage {
  /** The path or URL, for messages. */
  readonly origin: string;
  readonly authentication: Authentication;
  /** The package must match one of these checksums, unless there are none. */
  readonly published: readonly string[];
  /** The checksums of the release's archives for all platforms, where a registry gave them. */
  readonly releaseHashes: readonly string[];
  /** The `h1:` checksums that a registry gives for all platforms. No signature covers them. */
  readonly reportedHashes?: readonly string[];
  readonly content:
    | { readonly kind: "folder" | "archive"; readonly path: string }
    /** `save` downloads the archive to `path`, and returns its SHA-256 in hex. */
    | {
      readonly kind: "download";
      readonly save: (path: string, onProgress: DownloadProgress) => Promise<string>;
    };
}

export interface ProviderRelease {
  readonly version: string;
  /** The package, or a sentence that says why the platform cannot use the release. */
  locate(): Promise<ProviderPackage | string>;
}

/**
 * A registry or mirror that offers providers for one platform, by default this machine's. The caller chooses the
 * version and checks the package.
 */
export interface PackageSource {
  /** The path or URL, for messages. */
  readonly name: string;
  /**
   * Returns an empty list for an unknown provider. If two releases have the same version, the earlier one is
   * tried first.
   */
  releases(provider: ProviderAddress): Promise<readonly ProviderRelease[]>;
}

export interface RemoteSourceOptions {
  /** By default this machine's. */
  readonly platform?: string;
  /** `download_retry_count` of the installation method. */
  readonly downloadRetries?: number;
}

export function lacksPlatform(
  source: string,
  platforms: readonly string[],
  platform: string = PLATFORM,
): string {
  const others = platforms.length > 0 ? `, only for ${platforms.toSorted().join(", ")}` : "";
  return `${source} has no package of it for ${platform}${others}.`;
}

/**
 * What the lock file records for a package whose `h1:` checksum is `checksum`. A registry's word on other platforms
 * counts only if it was right about this one.
 */
export function hashesToLock(
  checksum: string,
  { releaseHashes, reportedHashes = [] }: ProviderPackage,
): string[] {
  return [checksum, ...releaseHashes, ...reportedHashes.includes(checksum) ? reportedHashes : []];
}
