/** Reads DuckDB's vectors in place. The layouts are those of its C API. */
import duckdb from '@duckdb/node-bindings';
import { heap, loadBytes } from '../../batch/heap.js';

const { bytes, view } = heap;

export function viewOf(vector: duckdb.Vector, size: number): DataView {
  if (size === 0) return new DataView(new ArrayBuffer(0));
  const data = duckdb.vector_get_data(vector, size);
  return new DataView(data.buffer, data.byteOffset, data.byteLength);
}

/** Reads signed integers of `size` bytes. One that a double would round comes out as NaN. */
export function integerReader(
  vector: duckdb.Vector,
  count: number,
  size: number,
): (row: number) => number {
  const data = viewOf(vector, count * size);
  if (size === 1) return (row) => data.getInt8(row);
  if (size === 2) return (row) => data.getInt16(row * 2, true);
  if (size === 4) return (row) => data.getInt32(row * 4, true);
  return (row) => {
    const at = row * size;
    const high = data.getInt32(at + 4, true);
    const value = high * 2 ** 32 + data.getUint32(at, true);
    const sign = high >> 31;
    const fits64 =
      size === 8 || (data.getInt32(at + 8, true) === sign && data.getInt32(at + 12, true) === sign);
    return fits64 && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : NaN;
  };
}

const STRING_BYTES = 16;
const LONGEST_INLINE_STRING = 12;
const PAGE_BYTES = 4096;

const pointer = new DataView(new ArrayBuffer(8));

function memoryAt(low: number, high: number, size: number): Uint8Array {
  pointer.setUint32(0, low, true);
  pointer.setUint32(4, high, true);
  return duckdb.get_data_from_pointer(pointer.buffer, 0, size);
}

export class StringReader {
  private readonly data: DataView;
  /**
   * A call into DuckDB costs more than copying a string, so memory is fetched by the page. Any
   * page that holds a byte of a live string is readable throughout.
   */
  private readonly pages = new Map<number, Uint8Array>();

  constructor(vector: duckdb.Vector, count: number) {
    this.data = viewOf(vector, count * STRING_BYTES);
  }

  sizeOf(row: number): number {
    return this.data.getUint32(row * STRING_BYTES, true);
  }

  /** Copies the string of `row` to `out` in the heap and returns its end. */
  load(row: number, out: number): number {
    const { data } = this;
    const at = row * STRING_BYTES;
    const size = this.sizeOf(row);
    if (size <= LONGEST_INLINE_STRING) {
      for (let offset = 0; offset < size; offset += 4) {
        view.setInt32(out + offset, data.getInt32(at + 4 + offset, true), true);
      }
      return out + size;
    }
    const low = data.getUint32(at + 8, true);
    const high = data.getUint32(at + 12, true);
    const offset = low % PAGE_BYTES;
    if (offset + size > PAGE_BYTES) return loadBytes(out, memoryAt(low, high, size));
    const page = this.pageAt(low - offset, high);
    for (let index = 0; index < size; index++) bytes[out + index] = page[offset + index]!;
    return out + size;
  }

  private pageAt(low: number, high: number): Uint8Array {
    const number = high * (2 ** 32 / PAGE_BYTES) + low / PAGE_BYTES;
    let page = this.pages.get(number);
    if (!page) {
      page = memoryAt(low, high, PAGE_BYTES);
      this.pages.set(number, page);
    }
    return page;
  }
}
