/** The functions `textencodebase64` and `textdecodebase64`. */
import iconv from "iconv-lite";
import { Buffer } from "node:buffer";
import { FunctionError, type LanguageFunction } from "../../function.ts";
import { decodeBase64, encodeBase64 } from "./bytes.ts";
import { textFunction } from "../define.ts";

/** Each line has the library's name for a character set, then its names in the IANA registry. */
const CHARSETS: readonly string[] = [
  "utf8 utf-8 csutf8",
  "utf16 utf-16 csutf16",
  "utf16be utf-16be csutf16be",
  "utf16le utf-16le csutf16le",
  "ascii us-ascii us iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us ibm367 cp367 csascii",
  "latin1 iso-8859-1 iso_8859-1 iso_8859-1:1987 iso-ir-100 latin1 l1 ibm819 cp819 csisolatin1",
  "iso88592 iso-8859-2 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2",
  "iso88593 iso-8859-3 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3",
  "iso88594 iso-8859-4 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4",
  "iso88595 iso-8859-5 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic",
  "iso88596 iso-8859-6 iso_8859-6 iso_8859-6:1987 iso-ir-127 ecma-114 asmo-708 arabic csisolatinarabic",
  "iso88596 iso-8859-6-e iso_8859-6-e csiso88596e iso-8859-6-i iso_8859-6-i csiso88596i",
  "iso88597 iso-8859-7 iso_8859-7 iso_8859-7:1987 iso-ir-126 elot_928 ecma-118 greek greek8 csisolatingreek",
  "iso88598 iso-8859-8 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew",
  "iso88598 iso-8859-8-e iso_8859-8-e csiso88598e iso-8859-8-i iso_8859-8-i csiso88598i",
  "iso88599 iso-8859-9 iso_8859-9 iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5",
  "iso885910 iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
  "iso885913 iso-8859-13 csiso885913",
  "iso885914 iso-8859-14 iso_8859-14 iso_8859-14:1998 iso-ir-199 latin8 l8 iso-celtic csiso885914",
  "iso885915 iso-8859-15 iso_8859-15 latin-9 csiso885915",
  "iso885916 iso-8859-16 iso_8859-16 iso_8859-16:2001 iso-ir-226 latin10 l10 csiso885916",
  "cp437 ibm437 cp437 437 cspc8codepage437",
  "cp850 ibm850 cp850 850 cspc850multilingual",
  "cp852 ibm852 cp852 852 cspcp852",
  "cp855 ibm855 cp855 855 csibm855",
  "cp858 ibm00858 ccsid00858 cp00858 pc-multilingual-850+euro csibm00858",
  "cp860 ibm860 cp860 860 csibm860",
  "cp862 ibm862 cp862 862 cspc862latinhebrew",
  "cp863 ibm863 cp863 863 csibm863",
  "cp865 ibm865 cp865 865 csibm865",
  "cp866 ibm866 cp866 866 csibm866",
  "koi8r koi8-r cskoi8r",
  "koi8ru koi8-u cskoi8u",
  "shiftjis shift_jis ms_kanji csshiftjis",
  "eucjp euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese",
  "euckr euc-kr cseuckr",
  "gbk gbk cp936 ms936 windows-936 csgbk",
  "gb18030 gb18030 csgb18030",
  "big5 big5 csbig5",
];

function charsetNamed(name: string): iconv.Encoding {
  const wanted = name.trim().toLowerCase();
  const page = /^(?:windows-|cswindows)(874|125[0-8])$/.exec(wanted)?.[1];
  const charset = page
    ? `windows${page}`
    : CHARSETS.map((line) => line.split(" ")).find((names) => names.includes(wanted, 1))?.[0];
  if (charset !== undefined && iconv.encodingExists(charset)) return charset;
  throw new FunctionError(
    `${JSON.stringify(name)} is not a character set that holdfast has. Use an IANA name, such as UTF-16LE.`,
    1,
  );
}

function decode(bytes: Uint8Array, charset: iconv.Encoding): string {
  if (charset !== "utf16") {
    const text = iconv.decode(Buffer.from(bytes), charset, { stripBOM: false });
    // Terraform and OpenTofu have the C1 control characters only in parts 1 and 9 of ISO 8859.
    return /^iso8859(?!9)/.test(charset) ? text.replace(/[\x80-\x9f]/g, "\ufffd") : text;
  }
  // Plain UTF-16 is big-endian unless a byte order mark says otherwise.
  return iconv.decode(Buffer.from(bytes), bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf16be");
}

function textEncode(text: string, name: string): string {
  const charset = charsetNamed(name);
  if (charset === "utf16") return encodeBase64(iconv.encode("\ufeff" + text, "utf16be"));
  const bytes = iconv.encode(text, charset);
  // The library writes "?" for a character that the set lacks.
  if (decode(bytes, charset) !== text || (text.includes("\ufffd") && !/^utf|^gb18030/.test(charset))) {
    throw new FunctionError(`The string has characters that ${name} lacks.`, 0);
  }
  return encodeBase64(bytes);
}

function textDecode(source: string, name: string): string {
  const charset = charsetNamed(name);
  const bytes = decodeBase64(source, 0);
  const text = decode(bytes, charset);
  if (text.includes("\ufffd") || !text.isWellFormed() || (charset.startsWith("utf16") && bytes.length % 2)) {
    throw new FunctionError(`The decoded bytes are not text in ${name}.`, 0);
  }
  return text;
}

export function functions(): Record<string, LanguageFunction> {
  return {
    textdecodebase64: textFunction(["source", "encoding"], textDecode),
    textencodebase64: textFunction(["string", "encoding"], textEncode),
  };
}
