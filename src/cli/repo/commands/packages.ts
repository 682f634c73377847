import { basename } from 'node:path';
import { Option } from 'commander';
import type { Command } from 'commander';
import type { PackageSelector } from '../../../sdk/index.js';
import { pagedCommand, readPages, run } from '../command.js';
import type { PageOptions } from '../command.js';
import { downloadFile } from '../download.js';
import type { Session } from '../session.js';
import { uploadFile } from '../upload.js';
import type { UploadFlags } from '../upload.js';
import { OVERWRITE_OPTION, uploadCommand } from './transfers.js';

type SelectorFlags = Omit<PackageSelector, 'name' | 'version'> & { exact?: string };

function selectorOf(name: string, flags: SelectorFlags): PackageSelector {
  const { group, exact, range, stage, prerelease, order } = flags;
  return { name, group, version: exact, range, stage, prerelease, order };
}

function selectingCommand(parent: Command, signature: string, description: string): Command {
  const order = new Option('--order <order>', 'the highest version, or the last to get --stage');
  return parent
    .command(signature)
    .description(description)
    .option('--group <group>', 'the group of the package')
    .addOption(new Option('--exact <version>', 'this very version').conflicts('range'))
    .option('--range <range>', 'a SemVer range, such as ^1.2')
    .option('--stage <stage>', 'only versions with this stage')
    .option('--prerelease', 'prereleases too')
    .addOption(order.choices(['version', 'promoted']));
}

function list(
  { repository }: Session,
  { group, name, ...paging }: PageOptions & { group?: string; name?: string },
): Promise<object> {
  return readPages(paging, (query) => repository.packages.list({ ...query, group, name }));
}

function publish(session: Session, file: string, flags: UploadFlags): Promise<object> {
  const name = basename(file);
  const target = { package: name };
  return uploadFile(session, file, { ...flags, target }, async (source, options) => {
    const { uploads, packages } = session.repository;
    const { id } = await uploads.send(name, source, options);
    return packages.register(id).catch((error: Error) => {
      error.message = `Uploaded as artifact ${id}, but not registered. ${error.message}`;
      throw error;
    });
  });
}

function resolve({ repository }: Session, name: string, flags: SelectorFlags): Promise<object> {
  return repository.packages.resolve(selectorOf(name, flags));
}

function download(
  session: Session,
  name: string,
  out: string,
  flags: SelectorFlags & { overwrite?: boolean },
): Promise<object> {
  const selector = selectorOf(name, flags);
  return downloadFile(session, {
    target: selector,
    out,
    overwrite: flags.overwrite,
    start: (options) => session.repository.packages.download(selector, options),
  });
}

export function addPackageCommands(program: Command): void {
  const packages = program.command('packages').description('Publish and fetch UPack packages.');
  pagedCommand(packages, 'list', 'List package versions.')
    .option('--group <group>', 'only this group')
    .option('--name <name>', 'only this package')
    .action(run(list, ['group', 'name', 'version', 'artifactId']));
  uploadCommand(packages, 'publish <file>', 'Upload and register a package.').action(run(publish));
  packages
    .command('register <id>')
    .description('Register an artifact as the package that it holds.')
    .action(run(({ repository }, id: string) => repository.packages.register(id)));
  selectingCommand(packages, 'resolve <name>', 'Show the version that fits.').action(run(resolve));
  selectingCommand(packages, 'download <name> <out>', 'Download the version that fits.')
    .option(...OVERWRITE_OPTION)
    .action(run(download));
}
