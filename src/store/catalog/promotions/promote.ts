import type { Promotion } from '../../../contracts/store/promotions.js';
import type { StoreContext } from '../../context.js';
import type { Tx } from '../../database.js';
import { found, StoreError } from '../../errors.js';
import { getAnnotations, replaceAnnotations } from '../annotations/annotations.js';
import { findArtifact, keyOf, toArtifact } from '../artifacts.js';
import type { ArtifactKey, ArtifactRow } from '../artifacts.js';
import { blockersOf, removeArtifact } from '../deletion.js';
import { findPackage, findVersionOwner, registerPackage } from '../packages/registry.js';
import type { Manifest } from '../packages/manifest.js';
import { publish } from '../publish.js';
import { recordEvent } from './journal.js';
import { addStage, removeStage, stagesOf } from './stages.js';

interface PromotionRequest {
  source: ArtifactKey;
  target: string;
  mode: Promotion['mode'];
  stages: string[];
  comment: string | null;
  actor: string;
}

/** The target's artifact for this package version, if it has one with the same bytes. */
async function findEqualVersion(
  tx: Tx,
  target: string,
  manifest: Manifest,
  sha256: string,
): Promise<ArtifactRow | undefined> {
  const ownerId = await findVersionOwner(tx, target, manifest);
  if (!ownerId) return undefined;
  const owner = await findArtifact(tx, target, ownerId);
  if (owner?.sha256 !== sha256) throw new StoreError('version_exists');
  return owner;
}

async function publishCopy(
  context: StoreContext,
  tx: Tx,
  original: ArtifactRow,
  { target: repository, actor }: PromotionRequest,
): Promise<ArtifactRow> {
  const { name, labels, metadata } = toArtifact(original).descriptor;
  const content = { sha256: original.sha256, size: original.size };
  const copy = await publish(context, tx, { repository, content, name, labels, metadata, actor });
  const value = await getAnnotations(tx, original);
  if (value.revision > 0) await replaceAnnotations(tx, copy, { expectedRevision: 0, value, actor });
  return copy;
}

async function recordPromotion(
  tx: Tx,
  request: PromotionRequest,
  copy: ArtifactKey,
): Promise<void> {
  const { source, target, mode, actor, comment } = request;
  const outcome = { copyId: copy.artifactId, mode };
  await tx
    .insertInto('promotions')
    .values({ ...source, target, ...outcome })
    .onConflict((conflict) =>
      conflict.columns(['repository', 'artifactId', 'target']).doUpdateSet(outcome),
    )
    .execute();
  const sides = [
    ['promoted', source, copy],
    ['received', copy, source],
  ] as const;
  for (const [action, own, { repository: peerRepository, artifactId: peerArtifactId }] of sides) {
    await recordEvent(tx, { ...own, action, mode, peerRepository, peerArtifactId, actor, comment });
  }
}

/** The stages pass to the copy. Anything else that holds the original undoes the promotion. */
async function handOver(
  tx: Tx,
  original: ArtifactRow,
  copy: ArtifactKey,
  actor: string,
): Promise<void> {
  const source = keyOf(original);
  for (const { stage, comment } of await stagesOf(tx, source)) {
    await addStage(tx, copy, { stage, comment, actor });
    await removeStage(tx, source, { stage, actor });
  }
  if ((await blockersOf(tx, source)).length > 0) {
    throw new StoreError('state_conflict', {
      message: 'A reference, path or attachment holds the artifact, so it cannot be moved.',
    });
  }
  await removeArtifact(tx, original, actor);
}

async function describe(
  tx: Tx,
  { source, mode }: PromotionRequest,
  copy: ArtifactKey,
  created: boolean,
): Promise<Promotion> {
  return {
    ...copy,
    sourceRepository: source.repository,
    sourceArtifactId: source.artifactId,
    mode,
    created,
    stages: (await stagesOf(tx, copy)).map(({ stage }) => stage),
  };
}

export async function promote(
  context: StoreContext,
  tx: Tx,
  request: PromotionRequest,
): Promise<Promotion> {
  const { source, target, mode, comment, actor } = request;
  const earlier = await tx
    .selectFrom('promotions')
    .select(['copyId', 'mode'])
    .where((where) => where.and({ ...source, target }))
    .executeTakeFirst();
  const earlierCopy = earlier && (await findArtifact(tx, target, earlier.copyId));
  if (mode === 'move' && earlier?.mode === 'move') {
    return describe(tx, request, keyOf(found(earlierCopy)), false);
  }

  const original = found(await findArtifact(tx, source.repository, source.artifactId));
  const manifest = await findPackage(tx, source);
  const equalVersion = manifest && (await findEqualVersion(tx, target, manifest, original.sha256));
  const existing = equalVersion ?? earlierCopy;
  const copy = keyOf(existing ?? (await publishCopy(context, tx, original, request)));
  if (manifest) await registerPackage(tx, copy, manifest, actor);
  if (mode === 'move' || copy.artifactId !== earlier?.copyId) {
    await recordPromotion(tx, request, copy);
  }
  for (const stage of request.stages) await addStage(tx, copy, { stage, comment, actor });
  if (mode === 'move') await handOver(tx, original, copy, actor);
  return describe(tx, request, copy, !existing);
}
