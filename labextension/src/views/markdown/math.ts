const CODE = /(?<code>(?<ticks>`+|~{3,})[^]*?(?:\k<ticks>|$(?![^]))|\\[\\$])/;
const DISPLAY = /^(?<indent>[ >]*)(?:\$\$(?<dollars>[^$]+)\$\$|\\\[(?<brackets>(?:(?!\\\])[^])+)\\\]) *$/;
const DOUBLE = /(?<double>\$\$[^$]+\$\$)/;
// A dollar opens a formula only before a non-space, and closes it only after one and before a non-digit,
// so "from $5 to $10" stays text.
const INLINE = /\\\((?<parens>.+?)\\\)|\$(?<single>[^\s$`](?:[^$`\n]*[^\s$`\\])?)\$(?!\d)/;
const TOKEN = new RegExp([CODE, DISPLAY, DOUBLE, INLINE].map(part => part.source).join('|'), 'gm');

/** Rewrites the delimiters that models use for formulas as the double dollars that the parser reads. */
export function normaliseMath(markdown: string): string {
  return markdown.replace(TOKEN, (match: string, ...rest: unknown[]) => {
    const { indent, dollars, brackets, parens, single } = rest.at(-1) as Partial<Record<string, string>>;
    const display = dollars ?? brackets;
    if (display !== undefined && indent !== undefined) {
      const formula = display.replace(/^[ >]*\n|\n[ >]*$/g, '');
      return `${indent}$$\n${formula.startsWith(indent) ? '' : indent}${formula}\n${indent}$$`;
    }
    const inline = parens ?? single;
    return inline === undefined ? match : `$$${inline}$$`;
  });
}

// Commands that make links, set styles or load something, and those that would redefine
// commands for every notebook on the page.
const UNSAFE_COMMAND = new RegExp(
  '\\\\(href|url|style|class|cssId|data|mmlToken|unicode|bbox|f?colorbox|enclose|includegraphics|require|' +
    'autoload|setOptions|csname|[gex]?def|let|global|(re)?new[a-z]+|Declare[A-Za-z]+|definecolor)(?![A-Za-z])'
);

export function isSafeFormula(tex: string): boolean {
  return !UNSAFE_COMMAND.test(tex.replace(/\\newline/g, '')) && !/url\s*\(|image-set/i.test(tex);
}
