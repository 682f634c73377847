import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { VERSION } from './version.js';

const DURATION_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600];

/** The metrics of one role, all under one prefix. */
export class Metrics {
  readonly #registry = new Registry();

  constructor(private readonly prefix: string) {
    const build = new Gauge(this.#options('build_info', 'The running version.', ['version']));
    build.set({ version: VERSION }, 1);
    this.gauge('process_resident_memory_bytes', 'Resident memory.', () =>
      process.memoryUsage.rss(),
    );
  }

  counter<Label extends string>(name: string, help: string, labels: Label[]): Counter<Label> {
    return new Counter(this.#options(name, help, labels));
  }

  durations<Label extends string>(name: string, help: string, labels: Label[]): Histogram<Label> {
    return new Histogram({ ...this.#options(name, help, labels), buckets: DURATION_BUCKETS });
  }

  /** A value that is read when the metrics are. */
  gauge(name: string, help: string, read: () => number | Promise<number>): void {
    const gauge: Gauge = new Gauge({
      ...this.#options(name, help, []),
      collect: async () => gauge.set(await read()),
    });
  }

  /** As `gauge`, with a value for each value of one label. */
  gaugeBy(label: string, name: string, help: string, read: () => Record<string, number>): void {
    const gauge: Gauge = new Gauge({
      ...this.#options(name, help, [label]),
      collect() {
        for (const [key, value] of Object.entries(read())) gauge.set({ [label]: key }, value);
      },
    });
  }

  /** In the Prometheus text format. */
  render(): Promise<string> {
    return this.#registry.metrics();
  }

  #options<Label extends string>(
    name: string,
    help: string,
    labelNames: Label[],
  ): { name: string; help: string; labelNames: Label[]; registers: Registry[] } {
    return { name: this.prefix + name, help, labelNames, registers: [this.#registry] };
  }
}

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;
