import { ConfigurationError } from '../../base/errors.js';
import { createJsonLog } from '../../base/log.js';
import { VERSION } from '../../base/version.js';
import { Layout } from '../../store/layout.js';
import { readStoreSettings } from '../../store/settings.js';
import { serve } from './serve.js';

export async function runStore(): Promise<void> {
  const settings = readStoreSettings(process.env);
  if (!settings.dataDir) {
    throw new ConfigurationError('ARKVORY_DATA_DIR must name the folder to keep the data in.');
  }
  const layout = new Layout(settings.dataDir);
  const log = createJsonLog(settings.logLevel);
  const { baseUrl, firstStart, stopped } = await serve(layout, settings, log);
  if (firstStart) {
    const { adminPassword, recoveryKey } = layout;
    log.info(
      { adminPasswordFile: adminPassword, recoveryKeyFile: recoveryKey },
      'created user admin',
    );
  }
  log.info({ url: baseUrl, version: VERSION }, 'listening');
  await stopped;
}
