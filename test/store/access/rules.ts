// The access rules, written out a second time. Nothing here may come from the server's code.

export const READ = [
  'repository.read',
  'artifact.read',
  'artifact.list',
  'content.read',
  'package.read',
  'asset.read',
  'annotation.read',
];
export const WRITE = [
  ...READ,
  'upload.create',
  'upload.read',
  'upload.write',
  'upload.complete',
  'upload.cancel',
  'job.read',
  'package.publish',
  'asset.write',
  'asset.restore',
  'annotation.write',
  'reference.write',
  'artifact.promote',
  'audit.read',
];
export const MANAGE = [
  ...WRITE,
  'artifact.delete',
  'storage.read',
  'storage.manage',
  'diagnostics.read',
];
export const DELEGABLE = [
  'service-account.read',
  'service-account.manage',
  'policy.read',
  'policy.manage',
  'credential.read',
  'credential.manage',
  'service-audit.read',
];

/** What a credential has been given. */
export interface Standing {
  kind: 'none' | 'session' | 'token' | 'key' | 'pending' | 'file' | 'link';
  /** On `releases`. */
  actions?: string[];
  /** Whether it may promote into `staging`. */
  promotes?: boolean;
  /** A secret of the same account that can start uploads. Without one, they are a stranger's. */
  uploader?: string;
  readOnly?: boolean;
  administersUsers?: boolean;
  administersServices?: boolean;
  /** Delegated on the account that the requests are about. */
  delegated?: string[];
}

export type Refusal = [status: number, cause: string];

export interface Rule {
  refusal(who: Standing): Refusal | undefined;
  /** The repository actions that it asks for. */
  actions?: string[];
  /** The delegated action that it asks for. */
  delegated?: string;
  admits?: 'anyone' | 'links' | 'pending keys';
}

const FORBIDDEN: Refusal = [403, 'permission_missing'];
const HIDDEN: Refusal = [404, 'not_found'];

function only(allowed: (who: Standing) => unknown, refusal = FORBIDDEN): Rule {
  return { refusal: (who) => (allowed(who) ? undefined : refusal) };
}

/** The first rule to refuse decides. */
function both(first: Rule, second: Rule): Rule {
  return { ...first, ...second, refusal: (who) => first.refusal(who) ?? second.refusal(who) };
}

export function may(...actions: string[]): Rule {
  return { ...only((who) => actions.every((action) => who.actions?.includes(action))), actions };
}

export const ANY = only(() => true);
export const PUBLIC: Rule = { ...ANY, admits: 'anyone' };
export const SESSION = only((who) => who.kind === 'session', [403, 'session_required']);
export const ADMIN = only((who) => who.administersUsers, [403, 'administrator_required']);
export const BOOTSTRAP = only((who) => who.administersServices);
export const BOOTSTRAP_OR_KEY = only((who) => who.administersServices || who.kind === 'key');
/** The request names the caller's own key if that holds delegations, and otherwise a stranger's. */
export const OWN_KEY = only((who) => who.administersServices || who.delegated);
export const ISSUED_KEY: Rule = {
  ...only((who) => who.kind === 'key' || who.kind === 'pending'),
  admits: 'pending keys',
};
export const VISIBLE: Rule = {
  ...only((who) => who.actions?.includes('repository.read'), HIDDEN),
  actions: ['repository.read'],
};
export const CONTENT_OR_LINK: Rule = { ...may('content.read'), admits: 'links' };
export const PROMOTION = both(
  may('artifact.read', 'content.read'),
  only((who) => who.promotes),
);

const OWNER = only((who) => who.uploader, HIDDEN);
export const OWN_JOB = both(OWNER, may('job.read'));

export function ownUpload(...actions: string[]) {
  return both(may(...actions), OWNER);
}

export function delegated(action: string): Rule {
  const assigned = only((who) => who.administersServices || who.delegated, HIDDEN);
  const allowed = only((who) => who.administersServices || who.delegated?.includes(action));
  return { ...both(BOOTSTRAP_OR_KEY, both(assigned, allowed)), delegated: action };
}

/** The refusal that is due, if any. `changes` is true of all but reading and signing out. */
export function refusalDue(rule: Rule, changes: boolean, who: Standing): Refusal | undefined {
  if (rule.admits === 'anyone') return undefined;
  if (who.kind === 'link' && rule.admits === 'links') return undefined;
  if (who.kind === 'none' || who.kind === 'link') return [401, 'credential_missing'];
  if (who.kind === 'pending' && rule.admits !== 'pending keys') return [401, 'credential_invalid'];
  if (who.readOnly && changes) return [403, 'read_only_token'];
  return rule.refusal(who);
}
