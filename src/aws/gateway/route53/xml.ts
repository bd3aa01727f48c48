// Records are moved between documents as text, so that Route 53 and the provider get each other's own bytes.
// No element that is looked for here holds another of its own name.

import { decodeText } from "../xml_text.ts";

export const NAMESPACE: string = "https://route53.amazonaws.com/doc/2013-04-01/";

/** CDATA and comments, the only places where `<` need not start a tag. */
const OPAQUE = String.raw`<!\[CDATA\[.*?\]\]>|<!--.*?-->`;

/** The markup inside each element of this name. */
export function contentsOf(xml: string, tag: string): string[] {
  const contents: string[] = [];
  let start: number | undefined;
  for (const { 0: markup, index } of xml.matchAll(new RegExp(`${OPAQUE}|</?${tag}>`, "gs"))) {
    if (markup === `<${tag}>`) start = index + markup.length;
    else if (markup === `</${tag}>` && start !== undefined) {
      contents.push(xml.slice(start, index));
      start = undefined;
    }
  }
  return contents;
}

/** The text of the first element of this name. */
export function elementText(xml: string, tag: string): string | undefined {
  const content = contentsOf(xml, tag)[0];
  return content === undefined ? undefined : decodeText(content);
}

/** An element that holds `text`, or nothing if there is no text. */
export function element(tag: string, text: string | undefined): string {
  if (text === undefined) return "";
  return `<${tag}>${text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)}</${tag}>`;
}
