// A syntax tree takes hundreds of bytes for each value, so a large text is measured before it gets one.
import { CST, Lexer } from 'yaml';
import { MAX_NESTING, MAX_SYMBOLS } from './limits.ts';

/** Up to this length, even the worst text parses in a moment. */
const SMALL_TEXT = 2 ** 18;

/** The first limit that the text passes, and where. */
export function sizeUp(text: string): { limit: 'nesting' | 'symbols'; line: number } | undefined {
  if (text.length <= SMALL_TEXT) return undefined;
  let [line, symbols, brackets, dashes] = [1, 0, 0, 0];
  let isScalarNext = false;
  for (const lexeme of new Lexer().lex(text)) {
    // A scalar's own text follows its marker, and may look like anything.
    const type: CST.TokenType | null = isScalarNext ? null : CST.tokenType(lexeme);
    isScalarNext = type === 'scalar';
    if (type === 'flow-seq-start' || type === 'flow-map-start') brackets += 1;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') brackets = Math.max(0, brackets - 1);
    else if (type === 'seq-item-ind' || type === 'explicit-key-ind') dashes += 1;
    else if (type === 'newline') dashes = 0;
    if (brackets + dashes > MAX_NESTING + 1) return { limit: 'nesting', line };
    if (type !== null && type !== 'space' && type !== 'newline' && ++symbols > MAX_SYMBOLS)
      return { limit: 'symbols', line };
    for (let at = lexeme.indexOf('\n'); at >= 0; at = lexeme.indexOf('\n', at + 1)) line += 1;
  }
  return undefined;
}
