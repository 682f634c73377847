import type { Command } from 'commander';

/** Hands its arguments on unread, so that other commands do not load the client. */
export function addRepoCommand(program: Command): void {
  program
    .command('repo')
    .description('Upload, download and manage what a store holds.')
    .argument('[command...]', 'see "arkline repo --help"')
    .usage('<command>')
    .helpOption(false)
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args: string[]) => {
      const { runRepo } = await import('./main.js');
      await runRepo('arkline repo', args);
    });
}
