/** Expands `${env:X}`, `${secret:X}` and `${file:P}` in string values, once. */
import { readFileSync } from 'node:fs';
import type { Environment } from '../../base/settings.js';
import { OptionError } from '../components/definition.js';
import type { Path } from './document.js';

const REFERENCE = /\$\$\{|\$\{(env|secret|file):([^}]*)\}/g;
const MAX_DEPTH = 64;

function resolve(scheme: string, body: string, environment: Environment): string {
  if (scheme === 'file') {
    return new TextDecoder().decode(readFileSync(body)).replace(/[\r\n]+$/, '');
  }
  const [, name, fallback] = /^(.*?)(?::-(.*))?$/s.exec(body)!;
  const variable = scheme === 'secret' ? `ARKFLOW_SECRET_${name}` : name!;
  const value = Object.hasOwn(environment, variable) ? environment[variable] : undefined;
  if (fallback !== undefined) return value || fallback;
  if (value === undefined) throw new Error(`the variable ${variable} is not set`);
  return value;
}

export function expandReferences(
  value: unknown,
  environment: Environment,
  path: Path = [],
): unknown {
  if (typeof value === 'string') {
    return value.replace(REFERENCE, (reference, scheme?: string, body?: string) => {
      try {
        return scheme ? resolve(scheme, body!, environment) : '${';
      } catch (error) {
        throw new OptionError(path, `cannot expand ${reference}: ${(error as Error).message}`);
      }
    });
  }
  if (typeof value !== 'object' || value === null) return value;
  if (path.length > MAX_DEPTH)
    throw new OptionError(path.slice(0, 4), `values are nested more than ${MAX_DEPTH} deep`);
  const expand = (inner: unknown, step: string | number): unknown =>
    expandReferences(inner, environment, [...path, step]);
  if (Array.isArray(value)) return value.map(expand);
  // A key with nothing after it, as YAML allows, counts as left out.
  const members = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(members.map(([key, inner]) => [key, expand(inner, key)]));
}
