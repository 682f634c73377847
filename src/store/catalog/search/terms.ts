// What a search can ask of an artifact, as 32-bit hashes. Stored blocks depend on every detail here.
import { foldCase } from '../fold-case.js';

export interface Searchable {
  name: string;
  labels: readonly string[];
  collections: readonly string[];
  metadata: Readonly<Record<string, string>>;
}

export interface Filter {
  q?: string;
  label?: string;
  collection?: string;
  metadataKey?: string;
  metadataValue?: string;
}

const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

function extend(hash: number, unit: number): number {
  return Math.imul(hash ^ unit, FNV_PRIME);
}

function tagTerm(...parts: string[]): number {
  const tag = parts.join('\0');
  let hash = FNV_OFFSET;
  for (let index = 0; index < tag.length; index++) hash = extend(hash, tag.charCodeAt(index));
  return hash;
}

export function tagsOf({ labels, collections, metadata }: Omit<Searchable, 'name'>): number[] {
  return [
    ...labels.map((label) => tagTerm('label', label)),
    ...collections.map((collection) => tagTerm('collection', collection)),
    ...Object.entries(metadata).map(([key, value]) => tagTerm('metadata', key, value)),
  ];
}

export function tagsOfFilter({ label, collection, metadataKey, metadataValue }: Filter): number[] {
  return tagsOf({
    labels: label ? [label] : [],
    collections: collection ? [collection] : [],
    metadata: metadataKey ? { [metadataKey]: metadataValue! } : {},
  });
}

/** The texts in which `q` is looked for. */
export function textsOf({ name, metadata }: Searchable): string[] {
  return [name, ...Object.values(metadata)].map(foldCase);
}

/** A term for each run of `length` characters. */
function gramsOf(text: string, length: number): number[] {
  const grams = [];
  for (let start = 0; start + length <= text.length; start++) {
    let hash = FNV_OFFSET;
    for (let index = start; index < start + length; index++) {
      hash = extend(hash, text.charCodeAt(index));
    }
    grams.push(hash);
  }
  return grams;
}

/** Repeats are numbered, so that a search for `1.0.0.0` does not propose every `1.0.0`. */
function trigramsOf(text: string): number[] {
  const counts = new Map<number, number>();
  return gramsOf(text, 3).map((gram) => {
    const count = (counts.get(gram) ?? 0) + 1;
    counts.set(gram, count);
    return extend(gram, count);
  });
}

/** Lists of terms that, between them, hold those of every filter that the artifact matches. */
export function* termsOf(artifact: Searchable): Iterable<number[]> {
  yield tagsOf(artifact);
  for (const text of textsOf(artifact))
    yield* [gramsOf(text, 1), gramsOf(text, 2), trigramsOf(text)];
}

/** Terms that every match has. */
export function termsOfFilter(filter: Filter): number[] {
  const q = foldCase(filter.q ?? '');
  if (q.length < 3) return [...tagsOfFilter(filter), ...(q ? gramsOf(q, q.length) : [])];
  // Trigrams that overlap tend to occur together, so neighbours in the list do not overlap.
  const trigrams = trigramsOf(q);
  const strides = [0, 1, 2].map((offset) => trigrams.filter((_, index) => index % 3 === offset));
  return [...tagsOfFilter(filter), ...strides.flat()];
}

/** Reorders `terms` so that those which the fewest of the artifacts have come first. */
export function sortByRarity(terms: number[], artifacts: Searchable[]): void {
  const counts = new Map(terms.map((term) => [term, 0]));
  for (const artifact of artifacts) {
    for (const list of termsOf(artifact)) {
      for (const term of list) if (counts.has(term)) counts.set(term, counts.get(term)! + 1);
    }
  }
  terms.sort((a, b) => counts.get(a)! - counts.get(b)!);
}

export function matcherOf(filter: Filter): (artifact: Searchable) => boolean {
  const { label, collection, metadataKey, metadataValue } = filter;
  const q = foldCase(filter.q ?? '');
  return (artifact) =>
    (!label || artifact.labels.includes(label)) &&
    (!collection || artifact.collections.includes(collection)) &&
    (!metadataKey || artifact.metadata[metadataKey] === metadataValue) &&
    (!q || textsOf(artifact).some((text) => text.includes(q)));
}
