import { sql } from 'kysely';
import type { SqlBool } from 'kysely';
import type { PackagePage } from '../../../contracts/store/packages.js';
import type { Db } from '../../database.js';
import { invalidField } from '../../errors.js';
import { decodeCursor, encodeCursor, pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import type { PackageRow } from './registry.js';

const ORDERS = {
  group: ['groupKey', 'nameKey', 'precedence'],
  name: ['nameKey', 'groupKey', 'precedence'],
  version: ['precedence', 'groupKey', 'nameKey'],
} as const;

/** No key holds this. */
const SEPARATOR = '\n';

interface PackageQuery {
  group?: string;
  name?: string;
  sort: keyof typeof ORDERS;
  direction: 'asc' | 'desc';
  after?: string;
  limit: number;
}

export async function listPackages(
  db: Db,
  repository: string,
  { group, name, sort, direction, after, limit }: PackageQuery,
): Promise<Paged<PackageRow>> {
  const filter = { repository, groupKey: group?.toLowerCase(), nameKey: name?.toLowerCase() };
  // Without the columns that the filter fixes, the rest of the order is one range of an index.
  const order = ORDERS[sort].filter((key) => key === 'precedence' || filter[key] === undefined);
  const scope = ['packages', filter, sort, direction];

  let query = db
    .selectFrom('packages')
    .selectAll()
    .where((where) => where.and(filter));
  if (after) {
    const position = decodeCursor(scope, after).split(SEPARATOR);
    if (position.length !== order.length) throw invalidField('after', 'invalid');
    const keys = sql.join(order.map((key) => sql.ref(key)));
    const past = direction === 'asc' ? sql`>` : sql`<`;
    query = query.where(sql<SqlBool>`(${keys}) ${past} (${sql.join(position)})`);
  }
  for (const key of order) query = query.orderBy(key, direction);
  return pageOf(await query.limit(limit + 1).execute(), limit, (last) =>
    encodeCursor(scope, order.map((key) => last[key]).join(SEPARATOR)),
  );
}

/** Each group is spelled as its first member spells it. */
export function groupPackages(
  rows: PackageRow[],
  by: 'none' | 'group' | 'package',
): PackagePage['groups'] {
  if (by === 'none') return [];
  const groups = new Map<string, PackagePage['groups'][number]>();
  for (const { groupKey, nameKey, group, name, artifactId } of rows) {
    const key = by === 'group' ? groupKey : groupKey + SEPARATOR + nameKey;
    const entry = groups.get(key) ?? { group, name: by === 'group' ? null : name, artifactIds: [] };
    entry.artifactIds.push(artifactId);
    groups.set(key, entry);
  }
  return [...groups.values()];
}
