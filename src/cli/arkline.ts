#!/usr/bin/env node
import { VERSION } from '../base/version.js';
import { createProgram, runProgram } from './program.js';
import { addRepoCommand } from './repo/entry.js';
import { addRunCommand } from './run/command.js';
import { addServeCommands } from './serve/commands.js';

const program = createProgram('arkline')
  .description('An artifact store and a SQL stream-processing fleet in one program.')
  .version(VERSION);

addServeCommands(program);
addRunCommand(program);
addRepoCommand(program);

await runProgram(program);
