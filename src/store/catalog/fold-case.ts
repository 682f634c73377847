/**
 * Makes texts equal that differ only in case, or in how their accents are encoded. It ends in upper
 * case because a lower-case sigma depends on its place in the word.
 */
export function foldCase(text: string): string {
  return text.normalize().toLowerCase().toUpperCase().normalize();
}
