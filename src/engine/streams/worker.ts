// A worker thread: it runs chains over the batches that it is sent, in the order sent.
import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../base/errors.js';
import { releaseBuffer } from '../batch/pool.js';
import { closeInstances } from '../sql/duckdb/instances.js';
import { Chain } from './chain.js';
import {
  type Processed,
  type Reply,
  type Request,
  revive,
  transferList,
} from './worker-protocol.js';

const port = parentPort!;
const chains = new Map<number, Chain>();

async function handle(request: Request): Promise<Processed | undefined> {
  switch (request.kind) {
    case 'open':
      // The main thread's copy of the chain does the reporting.
      chains.set(request.chain, await Chain.open(request.plan, () => {}));
      return undefined;
    case 'process': {
      releaseBuffer(request.spare);
      const batch = revive(request.batch);
      return { ...(await chains.get(request.chain)!.collect(batch)), input: batch.bytes };
    }
    case 'close':
      await chains.get(request.chain)?.close();
      chains.delete(request.chain);
      return undefined;
    case 'exit':
      await closeInstances();
      setImmediate(() => port.close());
      return undefined;
  }
}

async function answer(request: Request): Promise<void> {
  try {
    const result = await handle(request);
    const buffers = result ? [result.input, ...result.batches.map(({ bytes }) => bytes)] : [];
    port.postMessage({ result } satisfies Reply, transferList(buffers));
  } catch (error) {
    port.postMessage({ failure: messageOf(error) } satisfies Reply);
  }
}

let turn = Promise.resolve();
port.on('message', (request: Request) => {
  turn = turn.then(() => answer(request));
});
