import type { Command } from 'commander';
import type { RunOptions } from './run.js';

const EXIT_CODES = `
Records go to standard output, and everything else to standard error.
Exit codes: 0 done; 1 failed; 2 bad configuration; 3 done, with dead letters.`;

export function addRunCommand(program: Command): void {
  program
    .command('run')
    .description("Run a pipeline file's streams until their inputs end.")
    .argument('<file>', 'a pipeline in YAML, JSON or TOML')
    .option('--explain', 'say how each query would run, and run nothing')
    .option('--data <dir>', 'the folder for dead letters and cursors', 'arkline-data')
    .addHelpText('after', EXIT_CODES)
    .action(async (file: string, options: RunOptions) => {
      const { runPipelineFile } = await import('./run.js');
      process.exitCode = await runPipelineFile(file, options);
    });
}
