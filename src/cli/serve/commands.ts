import { InvalidArgumentError } from 'commander';
import type { Command } from 'commander';
import { keepHeapSmall } from '../../base/heap.js';
import type { UpOptions } from './up.js';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) {
    throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
  }
  return Number(text);
}

export function addServeCommands(program: Command): void {
  program
    .command('up')
    .description('Serve everything on one port, with no set-up.')
    .option('--data <dir>', 'the data folder (default: ./arkline-data)')
    .option('--port <number>', 'the port, or 0 for a free one (default: 8080)', parsePort)
    .option('--example', 'also store a sample of flights, and publish a report made from it')
    .hook('preAction', keepHeapSmall)
    .action(async (options: UpOptions & { example?: boolean }) => {
      const { startUp } = await import('./up.js');
      const running = await startUp(options);
      if (options.example) await (await import('./example.js')).showExample(running);
      await running.stopped;
    });

  program
    .command('store')
    .description('Serve the store alone, as the ARKVORY_* variables say.')
    .hook('preAction', keepHeapSmall)
    .action(async () => {
      const { runStore } = await import('./store.js');
      await runStore();
    });
}
