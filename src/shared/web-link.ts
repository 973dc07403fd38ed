/** Only these may open in the browser. Any other scheme could start a program. */
export function isWebLink(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
