interface Bundle {
  readonly weight: number;
  readonly symbols: readonly number[];
}

function pairUp(bundles: readonly Bundle[]): Bundle[] {
  return bundles.flatMap((second, index) => {
    const first = index % 2 === 1 ? bundles[index - 1] : undefined;
    return first
      ? [{ weight: first.weight + second.weight, symbols: first.symbols.concat(second.symbols) }]
      : [];
  });
}

/**
 * The length of each symbol's code in an optimal prefix code of at most `maxBits`, by package-merge. Several
 * codes can be optimal. Terraform and OpenTofu choose the one where, at equal weight, a pair sorts before a
 * single symbol and a lower symbol before a higher.
 */
export function codeLengths(counts: readonly number[], maxBits: number): number[] {
  const byWeight = (a: Bundle, b: Bundle): number => a.weight - b.weight;
  const singles = counts.flatMap((weight, symbol) => weight > 0 ? [{ weight, symbols: [symbol] }] : []);
  if (singles.length <= 2) return counts.map((count) => count > 0 ? 1 : 0);
  let row: Bundle[] = [];
  for (let bits = 0; bits < Math.min(maxBits, singles.length - 1); bits++) {
    row = [...pairUp(row), ...singles].sort(byWeight);
  }
  const lengths = counts.map(() => 0);
  for (const { symbols } of row.slice(0, 2 * singles.length - 2)) {
    for (const symbol of symbols) lengths[symbol] = (lengths[symbol] ?? 0) + 1;
  }
  return lengths;
}

/** The canonical codes of RFC 1951, section 3.2.2, each with its bits in the order in which they are sent. */
export function canonicalCodes(lengths: readonly number[]): number[] {
  const codes = lengths.map(() => 0);
  let next = 0;
  for (let bits = 1; bits <= 15; bits++, next <<= 1) {
    lengths.forEach((length, symbol) => {
      if (length !== bits) return;
      let reversed = 0;
      for (let bit = 0; bit < bits; bit++) reversed = (reversed << 1) | ((next >> bit) & 1);
      codes[symbol] = reversed;
      next++;
    });
  }
  return codes;
}
