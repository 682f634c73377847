// Versions as text that sorts by precedence, so that a range is a few spans of an index.
import semver from 'semver';
import type { Comparator, SemVer } from 'semver';

// These sort in this order, and all but the last sort before any character of an identifier.
const BUILD = ' ';
const PAST_BUILDS = '!';
const NUMERIC = '#';
const TEXTUAL = '$';
const RELEASE = '~';

/** Strict SemVer. The library alone would also take `v1.0.0`, and spaces around it. */
export function parseVersion(text: string): SemVer | undefined {
  return (/^\d\S*$/.test(text) && semver.parse(text)) || undefined;
}

function sortableNumber(number: number | string): string {
  return `${String(String(number).length).padStart(3, '0')}${number}`;
}

function coreOf({ major, minor, patch }: SemVer): string {
  return [major, minor, patch].map(sortableNumber).join('');
}

function withoutBuild(version: SemVer): string {
  const identifiers = version.prerelease.map((identifier) =>
    /^\d+$/.test(String(identifier)) ? NUMERIC + sortableNumber(identifier) : TEXTUAL + identifier,
  );
  return coreOf(version) + (identifiers.join('') || RELEASE);
}

/** Build metadata only breaks ties. */
export function precedenceOf(version: SemVer): string {
  return withoutBuild(version) + BUILD + version.build.join('.');
}

/** The precedences from `from` up to, and not including, `to`. */
interface Bounds {
  from: string;
  to: string;
}

/** Either the releases or the prereleases within some bounds. */
export type Span = Bounds & { prerelease: 0 | 1 };

const UNBOUNDED: Bounds = { from: '', to: RELEASE };

function intersect(a: Bounds, b: Bounds): Bounds {
  return { from: a.from > b.from ? a.from : b.from, to: a.to < b.to ? a.to : b.to };
}

function boundsOf({ operator, semver: version }: Comparator): Bounds {
  const before = withoutBuild(version) + BUILD;
  const after = withoutBuild(version) + PAST_BUILDS;
  switch (operator) {
    case '>':
      return { ...UNBOUNDED, from: after };
    case '>=':
      return { ...UNBOUNDED, from: before };
    case '<':
      return { ...UNBOUNDED, to: before };
    case '<=':
      return { ...UNBOUNDED, to: after };
    default:
      return { from: before, to: after };
  }
}

/** The prereleases of each `major.minor.patch` of which a comparator names one. */
function namedPrereleases(comparators: Comparator[]): Bounds[] {
  return comparators
    .filter(({ semver: version }) => version.prerelease.length > 0)
    .map(({ semver: version }) => ({ from: coreOf(version), to: coreOf(version) + RELEASE }));
}

/** What satisfies a range, or `undefined` if it is not one. */
export function spansOf(range: string, includePrerelease: boolean): Span[] | undefined {
  if (semver.validRange(range, { includePrerelease }) === null) return undefined;
  const spans = new semver.Range(range, { includePrerelease }).set.flatMap((all): Span[] => {
    // The comparator that takes anything has no version.
    const comparators = all.filter(({ value }) => value !== '');
    const bounds = comparators.map(boundsOf).reduce(intersect, UNBOUNDED);
    const prereleases = includePrerelease ? [UNBOUNDED] : namedPrereleases(comparators);
    return [
      { ...bounds, prerelease: 0 },
      ...prereleases.map((named): Span => ({ ...intersect(bounds, named), prerelease: 1 })),
    ];
  });
  return spans.filter(({ from, to }) => from < to);
}
