/** Numbers as people type them. */

// A comma only parts thousands, so that "0,5" is refused and never read as 5.
const AMOUNT = /^\$?\s*((?:[1-9]\d{0,2}(?:[, _]\d{3})+|\d+)(?:\.\d*)?|\.\d+)\s*([km]?)$/i;
const EXPONENTS: Partial<Record<string, number>> = { k: 3, m: 6 };

export interface Range {
  least: number;
  most: number;
  whole: boolean;
  example: string;
}

export function typedAmount(amount: number | null | undefined): string {
  return amount?.toLocaleString('en', { maximumFractionDigits: 20 }) ?? '';
}

/** The number, or why the text is refused. */
export function readAmount(text: string, { least, most, whole, example }: Range): number | string {
  const [, digits, suffix = ''] = AMOUNT.exec(text.trim()) ?? [];
  // As an exponent, since 1.1 * 1000 is not whole.
  const amount = Number(`${digits?.replace(/[, _]/g, '') ?? ''}e${EXPONENTS[suffix.toLowerCase()] ?? 0}`);
  if (Number.isNaN(amount) || (whole && !Number.isInteger(amount))) {
    return `Enter a ${whole ? 'whole ' : ''}number, such as ${example}.`;
  }
  if (amount < least) return `Enter at least ${typedAmount(least)}.`;
  return amount > most ? `Enter at most ${typedAmount(most)}.` : amount;
}
