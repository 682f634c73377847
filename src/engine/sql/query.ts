/** A checked query, from which stages are made. */
import type { Batch } from '../batch/batch.js';
import type { Stage, StageContext } from '../batch/stage.js';
import { AggregateStage } from './aggregate/aggregate-stage.js';
import { checkQuery } from './binding.js';
import { Session } from './duckdb/session.js';
import { explainShape } from './explain.js';
import { ChainStage } from './row-wise/chain-stage.js';
import { SimpleStage } from './row-wise/simple-stage.js';
import { analyzeQuery, generalQuery } from './syntax/analyze.js';
import { type ParsedQuery, parseQuery, type QueryOptions } from './syntax/parse.js';
import { requiredFields } from './syntax/references.js';
import type { QueryShape } from './syntax/shapes.js';
import { GeneralStage } from './whole/general-stage.js';

export { QueryError } from './syntax/parse.js';

export class Query {
  private constructor(
    readonly session: Session,
    readonly parsed: ParsedQuery,
    readonly shape: QueryShape,
    /** The top-level fields that the query certainly names. */
    readonly fieldNames: string[],
  ) {}

  /** Throws a `QueryError` for a query that no record could satisfy. */
  static async open(options: QueryOptions): Promise<Query> {
    const session = await Session.open(options.query);
    try {
      const parsed = await parseQuery(session, options);
      const whole = await generalQuery(session, parsed, '');
      await checkQuery(session, whole, whole.fields);
      const names = requiredFields(whole.fields).map(({ column }) => column);
      return new Query(session, parsed, await analyzeQuery(session, parsed), names);
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  createStage(context: StageContext): Stage {
    const { session, shape } = this;
    switch (shape.shape) {
      case 'simple':
        return new SimpleStage(session, shape, context);
      case 'aggregate':
        return new AggregateStage(session, shape, context);
      case 'chain':
        return new ChainStage(session, shape, context);
      case 'general':
        return new GeneralStage(session, shape, context);
    }
  }

  explain(sample: Batch | undefined, seesWholeInput: boolean): Promise<string[]> {
    return explainShape(this, sample, seesWholeInput);
  }

  close(): Promise<void> {
    return this.session.close();
  }
}
