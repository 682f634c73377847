/** Says which path a query takes, and why. */
import type { Batch } from '../batch/batch.js';
import { FieldTree } from '../codecs/json/fields.js';
import { RecordReader } from '../codecs/json/record-reader.js';
import { Kind, slots } from '../codecs/json/slots.js';
import { GroupCombiner } from './aggregate/combiner.js';
import type { Session } from './duckdb/session.js';
import type { Compiled, ExpressionTable } from './row-wise/expression-table.js';
import { type Grouping, Program } from './row-wise/program.js';
import type { ParsedQuery } from './syntax/parse.js';
import type { QueryShape, SimpleQuery } from './syntax/shapes.js';
import { expressionsIn } from './syntax/tree.js';

interface Explained {
  session: Session;
  parsed: ParsedQuery;
  shape: QueryShape;
}

const SAMPLED_RECORDS = 1000;
const GUESSES = [Kind.INTEGER, Kind.FRACTION, Kind.TEXT, Kind.BOOLEAN];
const MOST_GUESSES = 64;

/** The first kind other than NULL that each slot has in the sample. */
function sampleKinds(
  tree: FieldTree,
  program: Program,
  sample: Batch | undefined,
): Map<number, number> {
  const found = new Map<number, number>();
  if (!sample || sample.format === 'bytes') return found;
  const reader = new RecordReader(tree);
  reader.open(sample, { reject: () => {} });
  for (let left = SAMPLED_RECORDS; left > 0 && reader.next(); left--) {
    program.refineKinds();
    for (const slot of tree.root.slots) {
      if (slots.kinds[slot]! > Kind.NULL && !found.has(slot)) found.set(slot, slots.kinds[slot]!);
    }
  }
  return found;
}

/** Compiles for the sample's kinds. For a field that it lacks, the first kind that binds is used. */
async function compileTypical(
  table: ExpressionTable,
  known: Map<number, number>,
): Promise<Compiled> {
  let choices: number[][] = [[]];
  for (const { slot, isOptional } of table.fields) {
    const kinds = known.has(slot) || isOptional ? [known.get(slot) ?? Kind.ABSENT] : GUESSES;
    choices = choices
      .flatMap((chosen) => kinds.map((kind) => [...chosen, kind]))
      .slice(0, MOST_GUESSES);
  }
  let compiled!: Compiled;
  for (const kinds of choices) {
    compiled = await table.compile(kinds);
    if (typeof compiled.entry === 'function') break;
  }
  return compiled;
}

async function explainSimple(
  session: Session,
  query: SimpleQuery,
  sample: Batch | undefined,
  tree = new FieldTree(),
  grouping?: Grouping,
): Promise<string[]> {
  const program = new Program(session, query, tree, sample?.types, grouping);
  const known = sampleKinds(tree, program, sample);
  const notes: string[] = [];
  let isCompiled = true;
  for (const table of program.tables) {
    const { entry, obstacle } = await compileTypical(table, known);
    if (obstacle) notes.push(`${table.computed.sql}: no kernel for ${obstacle}`);
    if (typeof entry === 'number') notes.push(`dead letters: ${program.constants.reasonOf(entry)}`);
    isCompiled &&= !obstacle;
  }
  const work = grouping ? 'a grouped aggregate' : 'a filter and projection';
  const path = isCompiled
    ? `compiled, because it is ${work} and every expression has a kernel`
    : 'DuckDB, for the records that reach an expression which has no kernel';
  return [`path: ${path}`, ...notes];
}

export async function explainShape(
  { session, parsed, shape }: Explained,
  sample: Batch | undefined,
  seesWholeInput: boolean,
): Promise<string[]> {
  const isRowWise = shape.shape === 'simple' || shape.shape === 'chain';
  const rowsAtOnce = seesWholeInput ? 'the whole input' : 'one batch at a time';
  const lines: string[] = [];
  if (shape.shape === 'simple') {
    lines.push(...(await explainSimple(session, shape, sample)));
  } else if (shape.shape === 'aggregate') {
    const tree = new FieldTree();
    lines.push(
      ...(await explainSimple(
        session,
        shape.partial,
        sample,
        tree,
        new GroupCombiner(shape, tree),
      )),
    );
    if (!shape.final)
      lines.push('then: the groups are ordered, limited or counted by a second query');
  } else {
    lines.push(`path: DuckDB, because ${shape.reason}`);
  }
  lines.push(`sees: ${isRowWise ? 'one record at a time' : rowsAtOnce}`);
  if (expressionsIn(parsed.node).some((part) => part.function_name === '/')) {
    lines.push('note: / is true division, so 7 / 2 is 3.5; // or integer_division: true truncates');
  }
  return lines;
}
