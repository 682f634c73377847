import { readFile } from 'node:fs/promises';
import type { Row } from '../report.js';
import type { Server } from './servers.js';

/** The most memory that any of the servers handed to it has ever held. */
export class PeakMemory {
  #megabytes = 0;

  async note({ pid }: Server): Promise<void> {
    const kibibytes = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))![1];
    this.#megabytes = Math.max(this.#megabytes, (Number(kibibytes) * 1024) / 1e6);
  }

  row(during: string): Row {
    const work = `Peak memory of the server, ${during}`;
    return { work, unit: 'MB', ours: this.#megabytes, peers: {}, targets: [{ atMost: 200 }] };
  }
}
