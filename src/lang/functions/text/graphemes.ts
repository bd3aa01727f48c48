import { limitCharacters } from "../define.ts";

/** In text without these characters, each UTF-16 unit is one grapheme. */
const MAY_CLUSTER = /[\r\u0300-\uffff]/;

/**
 * Unicode 15.1 joined Indic consonants across a virama. Terraform and OpenTofu use Unicode 15.0, and keep them
 * apart.
 */
const BEFORE_JOINED_CONSONANT = /(?<=[\p{M}\u200d])(?=\p{Lo})(?![\u0e33\u0eb3])/u;

let segmenter: Intl.Segmenter | undefined;

/** Splits text into what a reader sees as characters. */
export function graphemes(text: string): string[] {
  limitCharacters(text);
  if (!MAY_CLUSTER.test(text)) return text.split("");
  segmenter ??= new Intl.Segmenter("en");
  return Array.from(segmenter.segment(text), ({ segment }) => segment.split(BEFORE_JOINED_CONSONANT)).flat();
}

export function countGraphemes(text: string): number {
  return MAY_CLUSTER.test(text) ? graphemes(text).length : text.length;
}

/** As `slice`, with positions that count graphemes. */
export function sliceGraphemes(text: string, start: number, end?: number): string {
  return MAY_CLUSTER.test(text) ? graphemes(text).slice(start, end).join("") : text.slice(start, end);
}
