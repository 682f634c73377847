/** The benchmarks' input: seeded sensor events of about 195 bytes, with 10 fields. */
import { open } from 'node:fs/promises';

export type Shape = 'plain' | 'nested' | 'escaped' | 'optional' | 'reordered';

const REGIONS = ['eu-west', 'eu-north', 'us-east', 'us-west', 'ap-south', 'sa-east'];
const STATUSES = ['ok', 'ok', 'ok', 'ok', 'warning', 'degraded', 'error'];
const NOTES = [
  'scheduled reading from the gateway',
  'upper threshold crossed twice',
  'manual check by an operator',
  'first reading after a restart',
];
const ESCAPED_NOTES = [
  'the door said "open"\tagain',
  'C:\\logs\\gateway\\today.txt',
  'first line\nand a second line',
  'from Zürich – to 東京',
];
const EVENTS_PER_WRITE = 10_000;

/** A linear congruential generator, giving numbers from 0 up to 1. */
function seededRandom(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

function eventOf(id: number, shape: Shape, random: () => number): object {
  const below = (limit: number): number => Math.floor(random() * limit);
  const pick = (choices: string[]): string => choices[below(choices.length)]!;
  const event = {
    id,
    ts: 1_790_000_000_000 + id * 7,
    sensor: `sensor-${String(below(10_000)).padStart(5, '0')}`,
    region: pick(REGIONS),
    status: pick(STATUSES),
    temperature: (below(6000) - 1000) / 100,
    humidity: below(1000) / 10,
    battery: below(101),
    active: random() < 0.8,
    note: pick(shape === 'escaped' ? ESCAPED_NOTES : NOTES),
  };
  if (shape === 'nested') {
    const { sensor, region, battery, temperature, humidity, ...rest } = event;
    return { ...rest, device: { sensor, region, battery }, reading: { temperature, humidity } };
  }
  const entries = Object.entries(event);
  if (shape === 'optional')
    return Object.fromEntries(entries.filter(([key]) => key === 'id' || random() < 0.8));
  if (shape !== 'reordered') return event;
  const ranked = entries.map((entry) => ({ entry, rank: random() }));
  return Object.fromEntries(ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry));
}

export function sampleEvent(): string {
  const event = eventOf(1, 'plain', seededRandom(1));
  return JSON.stringify({ ...event, temperature: 31.25, status: 'ok' });
}

/** Writes at least `bytes` of JSON lines, and returns the number of events. */
export async function writeEvents(path: string, shape: Shape, bytes: number): Promise<number> {
  const random = seededRandom(2027);
  const file = await open(path, 'w');
  let count = 0;
  for (let written = 0; written < bytes;) {
    let lines = '';
    for (let left = EVENTS_PER_WRITE; left > 0; left--) {
      lines += `${JSON.stringify(eventOf(count++, shape, random))}\n`;
    }
    await file.writeFile(lines);
    written += lines.length;
  }
  await file.close();
  return count;
}
