import { MethodGroup } from '../methods.js';

export class Annotations extends MethodGroup<'repository'> {
  readonly get = this.method('getAnnotations');
  readonly set = this.method('setAnnotations');
}

export class Attachments extends MethodGroup<'repository'> {
  readonly get = this.method('getBuildAttachments');
  readonly set = this.method('replaceBuildAttachments');
  readonly history = this.method('getBuildAttachmentHistory');
}
