import { MethodGroup } from '../methods.js';

export class Stages extends MethodGroup<'repository'> {
  readonly list = this.method('listArtifactStages');
  readonly add = this.method('setArtifactStage');
  readonly remove = this.method('removeArtifactStage');
  readonly artifacts = this.method('listStagedArtifacts');
}

/** Outside a repository's client, each method takes the repository first. */
export class Promotions<Bound extends 'repository' = never> extends MethodGroup<Bound> {
  readonly promote = this.method('promoteArtifact');
  readonly history = this.method('listArtifactPromotions');
  readonly journal = this.method('listRepositoryPromotions');
}
