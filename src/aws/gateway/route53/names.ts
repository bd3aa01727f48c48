/** One spelling for all that Route 53 takes as the same name: any case, a last dot or none, `*` or `\052`. */
export function normalName(name: string): string {
  return name
    .replace(/\.$/, "")
    .replace(/\\([0-3][0-7]{2})/g, (whole: string, octal: string): string => {
      const character = String.fromCharCode(parseInt(octal, 8));
      // An escaped dot is a part of its label, not the end of it.
      return character === "." || character === "\\" ? whole : character;
    })
    .toLowerCase();
}

/** The ways in which a configuration may give this name: whole, or relative to its zone. All are normal names. */
export function spellingsOf(name: string, zoneName: string | undefined): string[] {
  if (zoneName === undefined) return [name];
  if (name === zoneName) return [name, ""];
  if (!name.endsWith(`.${zoneName}`)) return [name];
  const relative = name.slice(0, -zoneName.length - 1);
  // The provider adds the zone only to a name that does not end with it.
  return relative.endsWith(zoneName) ? [name] : [name, relative];
}

/** `zone_id` may be given as `/hostedzone/ID`. */
export function bareZoneId(zoneId: string): string {
  return zoneId.slice(zoneId.lastIndexOf("/") + 1);
}
