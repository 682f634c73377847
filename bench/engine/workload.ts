/** The one filter and projection that every engine row runs, in each peer's terms. */
import type { Shape } from './events.js';

export function queryFor(shape: Shape): string {
  const [device, reading] = shape === 'nested' ? ['device.', 'reading.'] : ['', ''];
  const note = shape === 'escaped' ? ', note' : '';
  return (
    `SELECT id, ${device}sensor, ${device}region, ${reading}temperature * 1.8 + 32 AS fahrenheit${note} ` +
    `FROM flow WHERE ${reading}temperature > 20 AND status <> 'error'`
  );
}

/** DuckDB is told the types, and reads only the columns that the query uses. */
export function duckDbColumns(shape: Shape): string {
  const device = "sensor: 'VARCHAR', region: 'VARCHAR', battery: 'BIGINT'";
  const reading = "temperature: 'DOUBLE', humidity: 'DOUBLE'";
  const asStruct = (members: string): string => `'STRUCT(${members.replace(/[:']/g, '')})'`;
  const rest = "id: 'BIGINT', ts: 'BIGINT', status: 'VARCHAR', active: 'BOOLEAN', note: 'VARCHAR'";
  return shape === 'nested'
    ? `{${rest}, device: ${asStruct(device)}, reading: ${asStruct(reading)}}`
    : `{${rest}, ${device}, ${reading}}`;
}
