export interface Page<Item> {
  items: Item[];
  next: string | number | null;
}

/** Await it for one page, or loop over it with `for await` for the items of all pages from there. */
export type Listing<First extends Page<unknown>> = Promise<First> &
  AsyncIterable<First['items'][number]>;

/** `readPage` is given no cursor for the first page. */
export function listing<Item>(
  readPage: (after?: string | number) => Promise<Page<Item>>,
): Listing<Page<Item>> {
  const first = readPage();
  return Object.assign(first, {
    async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
      let page = await first;
      yield* page.items;
      while (page.next) {
        page = await readPage(page.next);
        yield* page.items;
      }
    },
  });
}
