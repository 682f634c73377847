/** One line of the benchmark report, as plain data. */
export interface Row {
  /** What was measured, such as "Download 2 GiB, curl". */
  work: string;
  /** The unit of every figure in the row, such as "GB/s" or "ms". */
  unit: string;
  ours: number;
  /** The same work done by other programs in the same run, by name. */
  peers: Record<string, number>;
  /** Every bound that our figure should keep; empty when the row only informs. */
  targets: Target[];
}

/** A bound on our figure: a multiple of a peer's figure if `peer` is given, else in the row's unit. */
export type Target = ({ atLeast: number } | { atMost: number }) & { peer?: string };

export function median(figures: readonly number[]): number {
  const sorted = figures.toSorted((a, b) => a - b);
  const lower = sorted[Math.floor((sorted.length - 1) / 2)];
  const upper = sorted[Math.floor(sorted.length / 2)];
  if (lower === undefined || upper === undefined) throw new Error('There is no figure to report.');
  return (lower + upper) / 2;
}

/** Runs `measure` several times, one after the other, and returns the median of its figures. */
export async function medianOf(measure: () => Promise<number>, runs = 3): Promise<number> {
  const figures: number[] = [];
  for (let run = 0; run < runs; run++) figures.push(await measure());
  return median(figures);
}
