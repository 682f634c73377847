// The loop that one would write by hand with JSON.parse: INPUT OUTPUT SHAPE.
import { createReadStream, openSync, writeFileSync } from 'node:fs';

const [input, output, shape] = process.argv.slice(2) as [string, string, string];
const file = openSync(output, 'w');
let rest = '';
for await (const chunk of createReadStream(input, { encoding: 'utf8', highWaterMark: 2 ** 20 })) {
  const lines = (rest + (chunk as string)).split('\n');
  rest = lines.pop()!;
  let rows = '';
  for (const line of lines) {
    const event = JSON.parse(line);
    const { sensor = null, region = null } = shape === 'nested' ? event.device : event;
    const { temperature } = shape === 'nested' ? event.reading : event;
    if (!(temperature > 20) || event.status === undefined || event.status === 'error') continue;
    const note = shape === 'escaped' ? event.note : undefined;
    rows += `${JSON.stringify({ id: event.id, sensor, region, fahrenheit: temperature * 1.8 + 32, note })}\n`;
  }
  writeFileSync(file, rows);
}
