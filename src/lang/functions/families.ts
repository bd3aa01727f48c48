import type { FunctionEnvironment, LanguageFunction } from "../function.ts";

interface FamilyModule {
  functions(environment: FunctionEnvironment): Record<string, LanguageFunction>;
}

/** Functions that are loaded together. One that needs a heavy library has a family to itself. */
export interface FunctionFamily {
  readonly names: readonly string[];
  load(): Promise<FamilyModule>;
}

function family(load: () => Promise<FamilyModule>, ...lines: string[]): FunctionFamily {
  return { names: lines.flatMap((line) => line.split(" ")), load };
}

export const FAMILIES: readonly FunctionFamily[] = [
  family(() => import("./numeric.ts"), "abs ceil floor log max min parseint pow signum"),
  family(
    () => import("./collection/collection.ts"),
    "alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct element flatten",
    "index keys length list lookup map matchkeys merge one range reverse setintersection setproduct",
    "setsubtract setunion slice sort sum transpose values zipmap",
  ),
  family(
    () => import("./conversion.ts"),
    "can convert ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber toset",
    "tostring try",
  ),
  family(
    () => import("./text/string.ts"),
    "chomp endswith indent join lower split startswith strcontains strrev substr title trim trimprefix",
    "trimspace trimsuffix upper",
  ),
  family(() => import("./text/format.ts"), "format formatlist"),
  family(() => import("./text/regex.ts"), "regex regexall replace"),
  family(
    () => import("./encoding/encoding.ts"),
    "base64decode base64encode csvdecode jsondecode jsonencode urldecode urlencode",
  ),
  family(() => import("./encoding/charset.ts"), "textdecodebase64 textencodebase64"),
  family(() => import("./gzip/gzip.ts"), "base64gunzip base64gzip"),
  family(() => import("./yaml/encode.ts"), "yamlencode"),
  family(() => import("./yaml/decode.ts"), "yamldecode"),
  family(
    () => import("./crypto/crypto.ts"),
    "base64sha256 base64sha512 filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512",
    "md5 sha1 sha256 sha512 uuid uuidv5",
  ),
  family(() => import("./crypto/bcrypt.ts"), "bcrypt"),
  family(() => import("./crypto/rsa.ts"), "rsadecrypt"),
  family(() => import("./time/time.ts"), "formatdate plantimestamp timeadd timecmp timestamp"),
  family(() => import("./network/network.ts"), "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets"),
  family(
    () => import("./files/filesystem.ts"),
    "abspath basename dirname file filebase64 fileexists fileset pathexpand",
  ),
  family(() => import("./files/template.ts"), "templatefile templatestring"),
];
