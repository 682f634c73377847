import { distance } from 'fastest-levenshtein';

/** The candidate that `name` is most likely a slip for, if any is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let fewestEdits = Math.max(2, Math.floor(name.length * 0.4)) + 1;
  for (const candidate of candidates) {
    const [a, b] = [name.toLowerCase(), candidate.toLowerCase()];
    const isPart = a.length >= 3 && b.length >= 3 && (a.includes(b) || b.includes(a));
    const edits = isPart ? Math.min(distance(a, b), 2.5) : distance(a, b);
    if (edits >= fewestEdits) continue;
    nearest = candidate;
    fewestEdits = edits;
  }
  return nearest;
}
