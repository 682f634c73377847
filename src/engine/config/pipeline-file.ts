/** Loads a pipeline file. Every complaint names the file, the line and the cause. */
import { readFile, stat } from 'node:fs/promises';
import { extname } from 'node:path';
import { ConfigurationError, messageOf } from '../../base/errors.js';
import type { Environment } from '../../base/settings.js';
import { MiB } from '../batch/batch.js';
import { OptionError } from '../components/definition.js';
import {
  type Document,
  type DocumentFormat,
  parseDocument,
  type Path,
  SyntaxProblem,
} from './document.js';
import { expandReferences } from './references.js';
import type { PipelineConfig } from './schema.js';
import { validatePipeline } from './validate.js';

const MAX_FILE_BYTES = 4 * MiB;
const MOST_PROBLEMS_SHOWN = 20;

const FORMATS: Readonly<Record<string, DocumentFormat>> = {
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.json': 'json',
  '.toml': 'toml',
};

export interface PipelineFile {
  path: string;
  config: PipelineConfig;
  /** Turns a component's refusal into a complaint about this file. */
  locate(problem: OptionError): ConfigurationError;
}

function describePath(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return steps.join('').slice(1) || 'the file';
}

async function readText(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES)
      throw new Error(`it is larger than ${MAX_FILE_BYTES / MiB} MiB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw new ConfigurationError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

async function readDocument(path: string): Promise<Document> {
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format)
    throw new ConfigurationError(`${path}: the name must end in .yaml, .yml, .json or .toml`);
  try {
    return await parseDocument(await readText(path), format);
  } catch (error) {
    throw error instanceof SyntaxProblem
      ? new ConfigurationError(`${path}:${error.line}: ${error.message}`)
      : error;
  }
}

export async function loadPipelineFile(
  path: string,
  environment: Environment,
): Promise<PipelineFile> {
  const document = await readDocument(path);
  const describe = (problem: OptionError): string =>
    `${path}:${document.lineOf(problem.path, problem.offset)}: ${describePath(problem.path)}: ${problem.message}`;
  const locate = (problem: OptionError): ConfigurationError =>
    new ConfigurationError(describe(problem));

  let checked: PipelineConfig | OptionError[];
  try {
    checked = validatePipeline(expandReferences(document.value ?? {}, environment));
  } catch (error) {
    throw error instanceof OptionError ? locate(error) : error;
  }
  if (!Array.isArray(checked)) return { path, config: checked, locate };
  throw new ConfigurationError(checked.slice(0, MOST_PROBLEMS_SHOWN).map(describe).join('\n'));
}
