import { randomUUID } from 'node:crypto';
import { commitOf, fileNameOf, groupOf, serviceOf } from './catalog-data.js';

export interface QueryKind {
  name: string;
  route: string;
  /** The parameters of one request, which vary with a random build so that no cache can answer. */
  query: (build: number) => Record<string, string>;
  /** What a right answer holds: at least one result, or none. */
  finds: boolean;
  /** Whether a request asks for the page after the previous one. */
  follows?: boolean;
}

function kind(name: string, route: string, query: QueryKind['query'], finds = true): QueryKind {
  return { name, route, query, finds };
}

/** A cursor in the lower half of the ids, which leaves results after it. */
function someId(): string {
  return `${Math.floor(Math.random() * 8)}${randomUUID().slice(1)}`;
}

const LISTS = [
  kind('List artifacts', 'artifacts', () => ({ after: someId(), limit: '100' })),
  kind('List paths', 'assets/page', (build) => ({ prefix: `${serviceOf(build)}/`, limit: '100' })),
  kind('List stages', 'stages', () => ({ stage: 'qa', after: `${someId()}/qa` })),
  kind('List changes', 'changes', (build) => ({ after: String(build) })),
];

const SEARCHES = [
  kind('Search, no filter', 'search', () => ({ after: someId() })),
  kind('Search, common text', 'search', () => ({ q: 'Linux-x64.tar', after: someId() })),
  kind('Search, one letter', 'search', () => ({ q: 'w', after: someId() })),
  kind('Search, two letters, no match', 'search', () => ({ q: 'zq' }), false),
  kind('Search, common parts, no match', 'search', () => ({ q: 'linux-x64.tar.gz.tar' }), false),
  kind('Search, a whole file name', 'search', (build) => ({ q: fileNameOf(build) })),
  kind('Search, a short commit', 'search', (build) => ({ q: commitOf(build).slice(0, 7) })),
  kind('Search, rare label', 'search', (build) => ({ label: `ticket-${build % 100_000}` })),
  kind('Search, exact metadata', 'search', (build) => ({
    metadataKey: 'commit',
    metadataValue: commitOf(build),
  })),
  kind('Search, common label and rare text', 'search', (build) => ({
    label: 'nightly',
    q: commitOf(build - (build % 4)).slice(0, 12),
  })),
  kind(
    'Search, common label and common text, no match',
    'search',
    () => ({ label: 'nightly', q: 'windows' }),
    false,
  ),
];

const PACKAGE_FILTERS = {
  all: {},
  'one group': { group: 'team-3' },
  'one name': { name: 'platform' },
};

const PACKAGE_LISTS = ['group', 'name', 'version'].flatMap((sort) =>
  Object.entries(PACKAGE_FILTERS).map(([which, filter]) => {
    const query = { ...filter, sort, direction: sort === 'version' ? 'desc' : 'asc', limit: '100' };
    return {
      ...kind(`List packages by ${sort}, ${which}`, 'packages', () => query),
      follows: true,
    };
  }),
);

function resolving(
  name: string,
  selector: (major: number) => Record<string, string>,
  finds = true,
): QueryKind {
  const platform = { group: groupOf('platform'), name: 'platform' };
  const query: QueryKind['query'] = (build) => ({
    ...platform,
    ...selector(Math.floor(build / 10_000)),
  });
  return kind(`Resolve ${name}`, 'packages/resolve', query, finds);
}

const RESOLUTIONS = [
  resolving('a range', (major) => ({ range: `^${major}` })),
  resolving('a range in a stage', (major) => ({ range: `<=${major}`, stage: 'qa' })),
  resolving('the latest promoted', () => ({ stage: 'qa', order: 'promoted' })),
  resolving('the latest promoted in a range', (major) => ({
    range: `^${major} || 0.0.x`,
    stage: 'qa',
    order: 'promoted',
  })),
  resolving('a range, no match', () => ({ range: '>1000' }), false),
];

export const QUERY_KINDS: QueryKind[] = [...LISTS, ...SEARCHES, ...PACKAGE_LISTS, ...RESOLUTIONS];
