import type { FunctionEnvironment, LanguageFunction } from "../function.ts";
import * as collection from "./collection/collection.ts";
import * as conversion from "./conversion.ts";
import * as crypto from "./crypto/crypto.ts";
import * as encoding from "./encoding/encoding.ts";
import * as filesystem from "./files/filesystem.ts";
import * as numeric from "./numeric.ts";
import * as format from "./text/format.ts";
import * as string from "./text/string.ts";

interface FamilyModule {
  functions(environment: FunctionEnvironment): Record<string, LanguageFunction>;
}

/** Functions that are loaded together. One that needs a heavy library has a family to itself. */
export interface FunctionFamily {
  readonly names: readonly string[];
  load(): Promise<FamilyModule>;
}

/**
 * The families that most configurations use are given as modules, since a dynamic import costs more than they do.
 * Those that are rarer, or need a heavy library, are imported when a configuration calls them.
 */
function family(source: FamilyModule | (() => Promise<FamilyModule>), ...lines: string[]): FunctionFamily {
  const load = typeof source === "function" ? source : (): Promise<FamilyModule> => Promise.resolve(source);
  return { names: lines.flatMap((line) => line.split(" ")), load };
}

export const FAMILIES: readonly FunctionFamily[] = [
  family(numeric, "abs ceil floor log max min parseint pow signum"),
  family(
    collection,
    "alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct element flatten",
    "index keys length list lookup map matchkeys merge one range reverse setintersection setproduct",
    "setsubtract setunion slice sort sum transpose values zipmap",
  ),
  family(
    conversion,
    "can convert ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber toset",
    "tostring try",
  ),
  family(
    string,
    "chomp endswith indent join lower split startswith strcontains strrev substr title trim trimprefix",
    "trimspace trimsuffix upper",
  ),
  family(format, "format formatlist"),
  family(() => import("./text/regex.ts"), "regex regexall replace"),
  family(
    encoding,
    "base64decode base64encode jsondecode jsonencode urldecode urlencode",
  ),
  family(() => import("./encoding/csv.ts"), "csvdecode"),
  family(() => import("./encoding/charset.ts"), "textdecodebase64 textencodebase64"),
  family(() => import("./gzip/gzip.ts"), "base64gunzip base64gzip"),
  family(() => import("./yaml/encode.ts"), "yamlencode"),
  family(() => import("./yaml/decode.ts"), "yamldecode"),
  family(
    crypto,
    "base64sha256 base64sha512 filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512",
    "md5 sha1 sha256 sha512 uuid uuidv5",
  ),
  family(() => import("./crypto/bcrypt.ts"), "bcrypt"),
  family(() => import("./crypto/rsa.ts"), "rsadecrypt"),
  family(() => import("./time/time.ts"), "formatdate plantimestamp timeadd timecmp timestamp"),
  family(() => import("./network/network.ts"), "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets"),
  family(
    filesystem,
    "abspath basename dirname file filebase64 fileexists pathexpand",
  ),
  family(() => import("./files/fileset.ts"), "fileset"),
  family(() => import("./files/template.ts"), "templatefile templatestring"),
];

/** The functions that can give another result for the same arguments: they read the disk or the clock, or are random. */
const VARYING_NAMES: readonly string[] = [
  "abspath file filebase64 fileexists fileset pathexpand templatefile",
  "filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512",
  "bcrypt plantimestamp timestamp uuid",
].flatMap((line) => line.split(" "));

export const DETERMINISTIC_NAMES: ReadonlySet<string> = new Set(
  FAMILIES.flatMap(({ names }) => names).filter((name) => !VARYING_NAMES.includes(name)),
);
