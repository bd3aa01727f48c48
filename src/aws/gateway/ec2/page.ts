import type { DescribeLookup } from "./lookups.ts";
import { descendants, type Element, outline, textOf } from "./outline.ts";

export interface Item {
  readonly ids: readonly string[];
  readonly xml: string;
}

/** One reply to a batch, taken apart. `head`, any of the items and `tail` make a whole reply without paging. */
export interface Page {
  readonly head: string;
  readonly items: readonly Item[];
  readonly tail: string;
  readonly nextToken: string | undefined;
}

/** Undefined when the text is not a whole reply to this action. */
export function readPage(lookup: DescribeLookup, xml: string): Page | undefined {
  const root = outline(xml);
  if (root?.name !== `${lookup.action}Response` || root.contentEnd === root.end) return undefined;
  const [listName, ...path] = lookup.itemPath.split("/") as [string, ...string[]];
  const idPath = lookup.idPath.split("/");

  /** An instance keeps the reservation around it, without the other instances that were launched with it. */
  function cut(list: Element, [itemName, innerName, ...deeper]: readonly string[]): Item[] {
    return descendants(list, [itemName!]).flatMap((item) => {
      if (innerName === undefined) {
        const ids = descendants(item, idPath).map((id) => textOf(xml, id));
        return [{ ids, xml: xml.slice(item.start, item.end) }];
      }
      return descendants(item, [innerName]).flatMap((inner) => {
        const before = xml.slice(item.start, inner.children[0]?.start);
        const after = xml.slice(inner.children.at(-1)?.end, item.end);
        return cut(inner, deeper).map(({ ids, xml }) => ({ ids, xml: before + xml + after }));
      });
    });
  }

  const others = root.children.filter(({ name }) => name !== listName && name !== "nextToken");
  const [token] = descendants(root, ["nextToken"]);
  return {
    head: xml.slice(0, root.contentStart) + others.map(({ start, end }) => xml.slice(start, end)).join("") +
      `<${listName}>`,
    items: descendants(root, [listName]).flatMap((list) => cut(list, path)),
    tail: `</${listName}>${xml.slice(root.contentEnd)}`,
    nextToken: (token && textOf(xml, token)) || undefined,
  };
}
