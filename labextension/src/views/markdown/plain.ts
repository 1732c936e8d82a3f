const ONE_LINE_OF_WORDS = /^\p{L}[\p{L}\p{M}\p{N} .,:;!?'"()%/+=‘’“”–—…-]*\n*$/u;
const ADDRESS = /www\.|:\/\//i;

/** Markdown would leave it as it is. Most sentences are so, and parsing is the dearest step of drawing them. */
export function isPlainParagraph(text: string): boolean {
  return ONE_LINE_OF_WORDS.test(text) && !ADDRESS.test(text);
}
