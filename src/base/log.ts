import { destination, pino, stdTimeFunctions } from 'pino';
import type { DestinationStream, Logger } from 'pino';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warning', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

function createLog(level: LogLevel, stream: DestinationStream): Logger {
  const options = {
    level: level === 'warning' ? 'warn' : level,
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  return pino(options, stream);
}

/** JSON lines on standard output. If nobody reads them, they are dropped rather than hoarded. */
export function createJsonLog(level: LogLevel): Logger {
  return createLog(level, destination({ fd: 1, sync: false, maxLength: 16 * 2 ** 20 }));
}

/** Lines for a person, on standard error. */
export function createTerminalLog(level: LogLevel): Logger {
  return createLog(level, {
    write(line) {
      const { time, level: label, msg, err, ...fields } = JSON.parse(line);
      const pairs = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
      const stack = err?.stack ? `\n${err.stack}` : '';
      process.stderr.write(`${[time, `${label}:`, msg, ...pairs].join(' ')}${stack}\n`);
    },
  });
}
